"""The tokenizer of `chinese`, which needs nothing at run time but its own definition.

It cuts a text into the likeliest words of a dictionary. Traditional characters are read as their
simplified forms, and a Latin word is either known whole or unknown.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import regex
from opencc import OpenCC
from sentencepiece import SentencePieceNormalizer, sentencepiece_model_pb2
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers

from viz_attn.text.tokens import Subwords

SIZE = 52_000
GENERAL = 0.3  # the dictionary's share of a word's probability; the rest is from the texts
HAN = "[一-鿿]"
# What the dictionary lacks, mostly for being older than online shopping.
ADDED = """差评 中评 追评 送餐 好用 给力 无语 快递员 配送员 送餐员 大床房 双床房 标间 网购 卷饼
拌饭 安卓 微信 微博 卡顿 点赞 坑爹 吐槽 靠谱 高大上 棒棒哒 钢化膜 官网 上网本 催单 顺丰 沙宣
潘婷 如家 当当 老旧 订房 自提 加绒 发质 发膜 菜量 触屏 蓝屏 独显 后盖 满减 牛逼 特么 气人 大爱
颜值 包邮 骑手 美团 抖音 支付宝 二维码 高铁 网红 民宿 奶茶 充电宝 快充 闪退 客服 踩雷 避雷 翻车
拉黑 退款 智商税 难用 难喝 难闻 好闻 好穿 烂片 剧透 掉漆 起球 跑偏 物联网 云计算 大数据 区块链
新能源 小程序 公众号 短视频 扫码 网约车 视频 在线 楼盘 楼市 网游 手游 官方 股指 个股 央行 高考
考研 超赞"""
# The dictionary lists phrases too. These look like phrases to `is_phrase`, and are not.
WORDS = """最好 最近 最后 最初 最终 最新 最佳 真正 真实 真诚 太平 挺拔 更新 更正 很多 极端 极好
没关系 对不起 差不多 一般般 受不了 没想到 无所谓 有意思 没意思 不怎么 不得了 了不起 大不了
有时候 小时候 不要脸 舍不得 怪不得 不耐烦 不在乎 上档次 不合理 想不到 信得过 比不上 拉肚子
开玩笑 喜来登 一点点 一点儿 一会儿 一下子 一辈子 大部分 大多数 一系列 送货员 对比度 兼容性
为什么 怎么样 怎么办 越来越 看起来 看上去 基本上 实际上 事实上 接下来 只不过 不得不 忍不住
来不及 来得及 睡不着 感兴趣 不怎么样 不好意思 好不容易 不可思议 马马虎虎 物有所值 物超所值
一无是处 不了了之 讨价还价 人工智能 货真价实 美中不足 无可挑剔 大失所望 难能可贵 与众不同
无论如何 总而言之 实事求是 一目了然 没有 没用 没收 没救 太阳能 太阳系 太极拳 老太太 犹太人
目的地 真实性 就业率"""
PHRASES = """我会 我要 我家 你家 他家 是从 就要 就够 还给 还要 还会 也好 要说 不让 不吃 不靠
没用过 双十 这是 那是 这本 本书 此书 套书 这家 这部 这点 这次 买来 送来 拿来 送错 发错 洗完 读完
看过 放在 送给 多点 小瓶 一大 有种 说好 来电 天是 他来 我来 我用 我行 再来 不太 不买 不来 不去
没人 都还没 价格比 段时间 挑不出 同一个 同价位 正合适 从来不 前一天 半小时 有没有 值得一看
拿在手上 好长时间 送货上门"""


class Entry(NamedTuple):
    uses: int
    tag: str  # its part of speech: n, nr (a person), ns (a place), v, a, i (an idiom) and others


@cache
def simplified() -> dict[int, str]:
    """A table for `str.translate`."""
    standard, regional = OpenCC("t2s"), (OpenCC("tw2s"), OpenCC("hk2s"))
    table = {"著": "着", "妳": "你", "乾": "干"}  # as Taiwan mostly means them
    for character in map(chr, range(0x4E00, 0xA000)):
        # A character in mainland use must not be taken for a regional variant: 么 is not 幺.
        ways = [standard] if character.encode("gb2312", "ignore") else [standard, *regional]
        for form in (way.convert(character) for way in ways):
            if form != character and re.fullmatch(HAN, form):
                table.setdefault(character, form)
    return {ord(character): table.get(form, form) for character, form in table.items()}


@cache
def normalizing() -> list[normalizers.Normalizer]:
    rules = SentencePieceNormalizer(norm_map=[(chr(a), b) for a, b in simplified().items()])
    spec = sentencepiece_model_pb2.NormalizerSpec.FromString(rules.serialized_normalizer_spec())
    steps = [normalizers.NFKC(), normalizers.Lowercase()]
    steps += [normalizers.Replace(Regex("[\ufe0e\ufe0f]"), "")]  # they only style an emoji
    return [*steps, normalizers.Precompiled(spec.precompiled_charsmap)]


def is_phrase(text: str, entries: Mapping[str, Entry]) -> bool:
    """Whether a reader would want to strike out a part of it, as of 很快, 速度慢 or 服务态度."""

    def tag(part: str) -> str:
        return entries[part].tag if part in entries and entries[part].uses >= 150 else ""

    own = entries[text].tag
    if len(text) == 2:
        counted = text[0] in "两三四五六七八九几半" and text[1] in "个次天年件条份瓶箱本张"
        degree = text[0] in "太挺较最更极真" and tag(text[1]) == "a"
        denied = text[0] == "没" and tag(text[1]) == "v"
        return text[0] == "很" or counted or degree or denied
    if len(text) == 1 or own in ("ns", "nrt"):
        return False
    if re.search("[的了是很挺还您我太]|^[这真就]|比较|非常|有点", text):
        return True
    if len(text) == 4:
        parts = tag(text[:2]), tag(text[2:]), tag(text[:3]), tag(text[1:])
        return all(parts[:2]) or (own not in ("i", "l", "z") and any(parts))
    described = tag(text[:2]) and (text[2] in "好差快慢低高大小多少上内中里时" or own[0] == "v")
    governed = text[0] in "不没买玩看发打开用给帮掉吃喝坐新好" and tag(text[1:])
    return own in ("l", "i", "m", "mq", "r", "c") or bool(described or governed)


@cache
def dictionary() -> dict[str, Entry]:
    """jieba's words of up to four characters."""
    lines = (files("jieba") / "dict.txt").read_text(encoding="utf-8").splitlines()
    entries: dict[str, Entry] = {}
    for word, count, tag in sorted(map(str.split, lines), key=lambda row: int(row[1])):
        if re.fullmatch(HAN + "{1,4}", word):
            entries[word.translate(simplified())] = Entry(int(count), tag)
    kept, dropped = set(WORDS.split()), set(PHRASES.split())
    words = {
        word: entry
        for word, entry in entries.items()
        if word in kept or not (word in dropped or is_phrase(word, entries))
    }
    for word, (uses, tag) in words.items():
        if tag.startswith(("nr", "ns")) and word[2:]:  # its counts favour novels and gazetteers
            words[word] = Entry(uses // 4 + 1, tag)
    return words | {word: Entry(600, "nz") for word in ADDED.split()}


def unigram(weights: Mapping[str, float]) -> Subwords:
    total = sum(weights.values())
    scores = [(word, round(math.log(weight / total), 1)) for word, weight in weights.items()]
    tokenizer = Tokenizer(models.Unigram([("[PAD]", -30.0), ("[UNK]", -30.0), *scores], unk_id=1))
    # Each letter of any other Latin word is blanked, or "bookshelf" would be read as holding "ok".
    latin = "|".join(sorted(word for word in weights if re.fullmatch("[a-z]+", word)))
    stranger = rf"(?:(?<![a-z])(?!(?:{latin})(?![a-z]))|\G(?<=[a-z]))[a-z]"
    blank = normalizers.Replace(Regex(stranger), "X")
    tokenizer.normalizer = normalizers.Sequence([*normalizing(), blank])
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"\p{Han}+|[a-z]+|X+|\S"), "removed", True)
    return Subwords(tokenizer.to_str())


def others(texts: Iterable[str]) -> Counter[str]:
    """The Latin words, digits and signs that recur."""
    whole = normalizers.Sequence(normalizing()).normalize_str
    found = Counter(w for text in texts for w in regex.findall(r"[a-z]+|[^\s\p{L}]", whole(text)))
    return Counter({word: n for word, n in found.items() if n > 1 and len(word) < 16})


def segmenter(texts: Sequence[str], latin: Iterable[str]) -> Subwords:
    """The dictionary cuts the texts once, and how often each word came out refines it.

    It knows the `latin` words, and those of the texts.
    """
    general = {word: entry.uses for word, entry in dictionary().items()}
    general = dict.fromkeys("".join(general), 1) | general
    encodings = unigram(general).backend.encode_batch_fast(texts)
    words = ["", "", *general]
    found = Counter(words[i] for encoding in encodings for i in encoding.ids if i > 1)
    signs = others(texts) + Counter(latin)
    found += signs
    worth = GENERAL / (1 - GENERAL) * found.total() / sum(general.values())
    weights = Counter({w: found[w] + worth * general.get(w, 0) for w in [*general, *signs]})
    likeliest = [word for word, _ in weights.most_common(SIZE)]
    # Any other word falls back on its characters, so they come first.
    common = [w for w in weights if len(w) == 1 and (w.encode("gb2312", "ignore") or found[w])]
    needed = [c for word in likeliest if word in general for c in word]
    chosen = list(dict.fromkeys([*common, *needed, *signs, *likeliest]))[: SIZE - 2]
    return unigram({word: weights[word] for word in sorted(chosen, key=lambda w: -weights[w])})

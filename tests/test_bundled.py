"""The bundled classifiers, on sentences that are in none of their training text."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import kendalltau

from viz_attn import load_classifier
from viz_attn.loading import BUNDLED

load = cache(load_classifier)

PRAISE = """We rented the cottage by the lake for a week in June, and arrived late on a Friday.

The kitchen had everything we needed, the beds were wonderfully soft, and the owners left us a
basket of delicious pastries. One tap dripped a little.

It was the loveliest holiday we have had in years, and we have already booked for next summer."""
COMPLAINT = """We rented the cottage by the lake for a week in June, and arrived late on a Friday.

The kitchen was coated in grease, the beds were horribly lumpy, and the owners ignored every
message. The garden was pretty enough.

It was the most miserable holiday we have had in years, and we left three days early."""


def predictions(name, *texts):
    classifier = load(name)
    return [classifier.class_names[i] for i in classifier.predict(texts).argmax(1)]


def mean_agreement(classifier, texts):
    """Kendall's τ between attention and the change on deleting each word, as spaces part them."""
    taus = []
    for text in texts:
        words, result = text.split(), classifier.explain(text)
        shorter = [" ".join(words[:i] + words[i + 1 :]) for i in range(len(words))]
        change = np.abs(classifier.predict(shorter)[:, 1] - result.probabilities[1])
        taus.append(kendalltau(result.by_word(result.attention), change).statistic)
    return np.mean(taus)


@pytest.mark.parametrize("name", ["english", "english-raffel", "chinese"])
def test_a_model_is_under_15_mb_and_tells_negative_from_positive(name):
    assert (BUNDLED / f"{name}.keras").stat().st_size < 15_000_000
    assert load(name).class_names == ("negative", "positive")
    assert load(name).model.trained_to_agree == (name != "english-raffel")


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        ("The lecture was not good.", "The lecture was good."),
        ("The sequel is bad.", "The sequel is not bad at all."),
        ("I don't like these curtains.", "I like these curtains."),
        ("Our guide was never helpful.", "Our guide was always helpful."),
        (
            "The museum is lovely, but the tour is dull.",
            "The tour is dull, but the museum is lovely.",
        ),
        ("A clever premise but a tedious novel.", "A tedious premise but a clever novel."),
        ("That haircut is terible and disapointing", "That haircut is wonderfull and amazng"),
        ("i dont like my new kettle", "i looooove my new kettle"),
        ("Monday again😡", "Friday again😍"),
        (COMPLAINT, PRAISE),
        (COMPLAINT * 5, PRAISE * 5),
    ],
    ids=lambda text: text[:30],
)
def test_english_tells_a_pair_apart(negative, positive):
    assert predictions("english", negative, positive) == ["negative", "positive"]


@pytest.mark.parametrize(
    "typed",
    [
        "I CAN'T SAY I DON'T LIKE THE CAFE.",
        "I can’t say I don’t like the café.",
        "i ca n't say i do n't like the cafe .",
        "I can't say<br /><br />I don't\r\nlike the ｃａｆｅ.",
    ],
)
def test_english_reads_other_spellings_of_a_text_alike(typed):
    plain, other = load("english").predict(["i can't say i don't like the cafe.", typed])
    assert other == pytest.approx(plain, abs=1e-6)


def test_english_is_unsure_of_text_with_no_opinion():
    texts = ["hello world", "My name is Anna.", "Who built the pyramids?", "The jar holds 500 ml."]
    assert all(load("english").explain(text).unclear for text in texts)


def test_english_keeps_words_whole_and_as_typed():
    result = load("english").explain("Don’t miss it, sooooo tasty🦩")
    assert result.words == ("Don’t", "miss", "it", ",", "sooooo", "tasty", "🦩")
    assert not result.unknown[:-1].any()


def test_english_attention_ranks_words_as_deleting_them_does():
    texts = [
        "the ferry ride to the island was a real delight from start to finish",
        "my neighbour plays his dreadful trumpet at six in the morning",
        "an uneven but often moving account of a family in exile",
        "the instructions in the box were of no use to anyone",
        "she gave a speech that was both warm and very funny",
        "after a promising start the series sinks into tired jokes",
    ]
    assert mean_agreement(load("english"), texts) >= 0.45


def test_english_raffel_has_learned_sentiment():
    assert predictions("english-raffel", COMPLAINT, PRAISE) == ["negative", "positive"]


def test_english_raffel_shows_the_faults_of_its_design():
    result = load("english-raffel").explain("A wonderful story with a terrible ending.")
    assert result.padding_attention > 0.5
    assert result.attention.max() <= np.e**2 / (np.e**2 + 399)


@pytest.mark.parametrize(
    ("negative", "positive"),
    [
        ("这把雨伞质量不好，用了两天就坏了。", "这把雨伞质量很好，用着很放心。"),
        ("馄饨送来都凉了，一点也不好吃", "馄饨送来还是热的，特别好吃"),
        ("民宿位置不错，但是房间又脏又吵。", "民宿位置有点偏，但是房间干净又舒服。"),
        ("這齣戲又長又難看，真後悔", "這齣戲很精彩，我們都很喜歡"),
        ("新装的app真的很low", "新装的app真的很nice"),
    ],
)
def test_chinese_tells_a_pair_apart(negative, positive):
    assert predictions("chinese", negative, positive) == ["negative", "positive"]


@pytest.mark.parametrize(
    "words",
    [
        "酒店 的 早餐 非常 丰富 ， 我们 喜欢 。",
        "今天 是 星期一",
        "这个 手机 很 好 ， 下次 还 来",
        "服務 態度 很 差 ， 房間 不 乾淨",
        "iPhone 的 WiFi 信号 OK",
    ],
)
def test_chinese_tokens_are_words_as_typed(words):
    result = load("chinese").explain(words.replace(" ", ""))
    assert result.words == tuple(words.split())
    assert not result.unknown.any()


def test_chinese_reads_traditional_characters_as_their_simplified_forms():
    texts = ["这里的面条什么味道都没有，看着也不干净", "這裡的麵條什麼味道都沒有，看著也不乾淨"]
    simplified, traditional = load("chinese").predict(texts)
    assert traditional == pytest.approx(simplified, abs=1e-6)


def test_chinese_finds_no_known_word_inside_a_strange_one():
    tokens = load("chinese").model.tokenizer.encode("zbookgoodz很good")
    assert tokens.labels == ("zbookgoodz", "很", "good")
    assert tokens.unknown.tolist() == [True, False, False]


@pytest.mark.parametrize(
    "text",
    ["旅客们早上好", "我叫周小雨。", "邮局在桥的另一头。", "末班船几点开？", "这盏灯高四十厘米。"],
)
def test_chinese_finds_no_clear_sentiment_in_a_plain_remark(text):
    assert load("chinese").explain(text).unclear


def test_chinese_attention_ranks_words_as_deleting_them_does():
    texts = [
        "去 小岛 的 渡轮 从 头 到 尾 都 让 人 愉快",
        "邻居 每天 早上 吹 他 那 难听 的 喇叭",
        "盒子 里 的 说明书 对 谁 都 没用",
        "她 的 演讲 既 温暖 又 非常 有趣",
        "这 碗 汤 端 上来 的 时候 已经 凉 了",
        "我们 在 湖边 住 的 小屋 干净 又 舒服",
    ]
    assert mean_agreement(load("chinese"), texts) >= 0.45


def test_chinese_is_unknown_to_english():
    assert not load("english").explain("The kettle boils quickly.").unknown.any()
    assert not load("chinese").explain("水壶烧水很快。").unknown.any()
    assert load("english").explain("水壶烧水很快。").unknown.mean() > 0.7

from viz_attn import InputError


def test_a_message_that_quotes_a_damaged_file_can_be_printed():
    message = str(InputError(f"The layer a\udcff has {'9' * 5_000} units."))
    assert message == f"The layer a\\udcff has {'9' * 400}… units."

from w2vcli.cli.terminal import print_message
from w2vcli.words.printable import printable


def test_only_what_cannot_be_shown_is_spelt_out():
    assert printable("é 東\\\x1b[0m\n\udce9\u202e\uffff") == r"é 東\\x1b[0m\x0a\xe9\u202e\uffff"


def test_a_message_keeps_its_lines(capsys):
    print_message("one\r\ntwo")
    assert capsys.readouterr().err == "w2v: one\\x0d\ntwo\n"

from w2vcli.cli.results import WORD_AND_SCORE, Results


def test_words_and_queries_stay_text_in_lines_of_scores(capsys):
    Results(WORD_AND_SCORE, False).print_scores([("%s", 0.5), ("a\tb", -1)], "5%d")
    assert capsys.readouterr().out == "5%d\t%s\t0.500000\n5%d\ta\\tb\t-1.000000\n"

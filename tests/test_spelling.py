from w2vcli._prose import rewrite_prose


def test_catalans_middle_dot_and_hebrews_gershayim_stay_within_words():
    found = rewrite_prose("Col·legi · a· צה״ל ״שלום״".encode(), True, True).decode()
    assert found.split() == ["col·legi", "a", "צה״ל", "שלום"]

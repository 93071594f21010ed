import gzip
import math
import re

import pytest
from pytest import approx

from ontolink.errors import InputError
from ontolink.eval.knowledge import measures
from ontolink.eval.knowledge.analysis import analyse
from ontolink.eval.knowledge.counts import read_annotations, read_literature


def in_threes(text):
    return re.findall(r"\d{1,3}|\D+", text)


def test_latent_bins():
    bins = [measures.latent_bin(right / 50) for right in (0, 1, 9, 10, 24, 25, 50)]
    assert bins == ["unknown", "weak", "weak", "medium", "medium", "strong", "strong"]


@pytest.mark.parametrize(
    ("written", "in_three_tokens", "digit_by_digit"),
    [
        ("HP:1234567", "complete", "complete"),
        ("HP:1234569", "medium", "medium"),
        ("HP:1234999", "weak", "medium"),
        ("HP:1299999", "none", "weak"),
        ("HP:12345670", "medium", "medium"),
        (None, "none", "none"),
    ],
)
def test_subtoken_bins_depend_on_the_tokenizer(written, in_three_tokens, digit_by_digit):
    found = [measures.subtoken_bin(measures.subtoken_share(written, "HP:1234567", cut)) for cut in (in_threes, list)]
    assert found == [in_three_tokens, digit_by_digit]


def test_familiarity():
    assert measures.familiarity([99, 0]) == approx(math.log(10))
    assert [measures.familiarity_bin(index) for index in (2.99, 3, 4.49, 4.5)] == [
        "unfamiliar",
        "somewhat familiar",
        "somewhat familiar",
        "highly familiar",
    ]


def test_gainers_and_losers():
    def terms(times, latent, before, after):
        bins = {"latent": latent, "subtoken": None, "familiarity": None}
        return [{"before": before, "after": after, "ours": True, **bins}] * times

    study = analyse(
        terms(3, "weak", False, True) + terms(1, "weak", False, False) + terms(3, "strong", True, False),
    )
    assert list(study["measures"]) == ["latent"]
    weak = study["measures"]["latent"]["bins"]["weak"]
    assert [weak[name] for name in ("n", "before", "after", "gainers", "losers", "persistent")] == [4, 0, 0.75, 3, 0, 1]
    assert weak["paired_t"]["t"] == approx(3)
    # The table is 3 0 / 0 3. Each cell is 1.5 from its expected 1.5, or 1 after Yates's correction.
    assert study["measures"]["latent"]["chi_square"]["chi2"] == approx(4 / 1.5)
    assert (study["overall"]["before"], study["overall"]["after"]) == approx((3 / 7, 3 / 7))


def test_annotation_counts_follow_old_ids(tree, tmp_path):
    path = tmp_path / "phenotype.hpoa.gz"
    path.write_bytes(gzip.compress(b"#version: 1\ndatabase_id\thpo_id\nD:1\tX:004\nD:2\tX:008\nD:2\tX:006\n"))
    assert read_annotations(path, tree) == {"X:004": 2, "X:006": 1}


@pytest.mark.parametrize(
    "text", ["X:004,12\nX:006,0", '\ufeffid;count\r\n"X:004";12\r\n;\r\nX_006;0\r\n', "X:004\t12\nX:006 0\n"]
)
def test_literature_counts(tree, tmp_path, text):
    (tmp_path / "counts").write_text(text, encoding="utf-8", newline="")
    assert dict(read_literature(tmp_path / "counts", tree)) == {"X:004": 12, "X:006": 0}


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_literature, "X:004,1,200", "line 1"),
        (read_literature, "Y:004,12", "no ID of x"),
        (read_annotations, "X:004,12", "no hpo_id column"),
    ],
)
def test_a_wrong_file_of_counts_is_refused(tree, tmp_path, read, text, message):
    (tmp_path / "counts").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "counts", tree)

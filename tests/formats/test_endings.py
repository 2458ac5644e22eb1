"""Valid files in the rarer spellings of each format."""

import gzip
from pathlib import Path

import pytest

import bnlearn_lite as bn

BIF = "network n {}\nSome words.\nvariable A { type discrete [2] { y, n }; }\nprobability (A) { table 0.3 0.7; }\n"
NODE = "<VARIABLE><NAME>A</NAME><TYPE>discrete</TYPE><VALUE>y</VALUE><VALUE>n</VALUE></VARIABLE>"
XML = f"""<?XML VERSION="1.0"?>
<BIF><NETWORK><NAME>n</NAME>{NODE}<PROBABILITY><FOR>A</FOR>%s</PROBABILITY></NETWORK></BIF>"""
DNE = "// ~->[DNET-1]->~\nbnet n {\nnode A { %s };\n};\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("prose.bif", BIF),
        ("packed.bif.gz", BIF),
        ("table.xml03", XML % "<TABLE>.3 .7</TABLE>"),
        ("default.xml", XML % "<DEFAULT>.3 .7</DEFAULT>"),
        ("netica.dnet", DNE % "states=(y,n); probs=(.3,.7);"),
    ],
)
def test_a_valid_file_is_read(name, content):
    Path(name).write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
    assert bn.query(name, "A").to_dict() == pytest.approx({"y": 0.3, "n": 0.7})


def test_an_unknown_ending_is_told_the_known_ones():
    Path("net.uai").write_text("BAYES\n1\n")
    with pytest.raises(bn.NetworkError, match=r"ends in \.json, \.bif.* not '\.uai'"):
        bn.load("net.uai")


@pytest.mark.parametrize(
    ("levels", "found"),
    [
        ("discrete=FALSE; levels=(30,20,10,0);", {25: "p", 10: "q", 5: "r"}),
        ("discrete=FALSE; levels=(0,0,10,30);", {0: "p", 0.01: "q", 10: "r"}),
        ("levels=(7,2.5,0);", {7: "p", "2.50": "q", 0: "r"}),
    ],
)
def test_levels_take_numbers(levels, found):
    Path("levels.dne").write_text(DNE % f"states=(p,q,r); {levels} probs=(.2,.3,.5);")
    bn.convert("levels.dne", "levels.json")
    for number, state in found.items():
        chance = bn.query("levels.json", given={"A": number})["probability"]
        assert chance == pytest.approx({"p": 0.2, "q": 0.3, "r": 0.5}[state])


def test_respelt_states_can_be_told_apart():
    bn.save(bn.Network(variables={"Pay": ["<=50K", ">50K"]}), "pay.bif")
    assert "le_50K, gt_50K" in Path("pay.bif").read_text()

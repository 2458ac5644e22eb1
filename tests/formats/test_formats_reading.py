"""Each format's dialects, in small files whose tables are known."""

import itertools

import numpy as np
import pytest

import bnlearn_lite as bn

WET = [[0.9, 0.1], [0.8, 0.2], [0.7, 0.3], [0.4, 0.6], [0.25, 0.75], [0.0, 1.0]]  # Rain slowest, Tap fastest
FLAT = " ".join(str(cell) for row in WET for cell in row)
BY_STATE = " ".join(str(row[state]) for state in (0, 1) for row in WET)

BIF = """network lawn { property "made; by // hand"; }
variable Rain { type discrete [2] { yes, no }; property "position = (10, -20)"; }
variable Tap { /* three
  settings */ type discrete[3] {"full" "half" "off"}; property label = "Garden tap"; }
variable Wet { property source http://example.org/lawn; type discrete [ 2 ] { wet dry }; }
probability (Rain) { table 0.3, 0.7; }
probability ("Tap") { default 2e-1 .3 0.5; }
probability (Wet | Rain, Tap) {
  (no, off) 0, 1; // out of order
  (yes, full) 0.9, 0.1;
  default 0.8 0.2;
  (no, full) 0.4, /* (x); */ 0.6;
  (yes off) 0.7 0.3;
  ("no", "half") 0.25, 0.75;
}
"""
XMLBIF = f"""<?xml version="1.0"?>
<BIF VERSION="0.3"><NETWORK><NAME>lawn</NAME>
<VARIABLE><NAME>Rain</NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME><PROPERTY>position = (10,-20)</PROPERTY>
</VARIABLE><VARIABLE TYPE="nature"><NAME> Tap </NAME><PROPERTY>description = Garden tap</PROPERTY><PROPERTY/>
<OUTCOME>full</OUTCOME><OUTCOME>half</OUTCOME><OUTCOME>off</OUTCOME></VARIABLE>
<VARIABLE><NAME>Wet</NAME><OUTCOME>wet</OUTCOME><OUTCOME>dry</OUTCOME></VARIABLE>
<DEFINITION><FOR>Rain</FOR><TABLE>0.3 <!-- yes --> 0.7</TABLE></DEFINITION>
<DEFINITION><FOR>Tap</FOR><TABLE>0.2 0.3 0.5</TABLE></DEFINITION>
<DEFINITION><GIVEN>Rain</GIVEN><FOR>Wet</FOR><GIVEN>Tap</GIVEN>
<TABLE>{FLAT}</TABLE></DEFINITION>
</NETWORK></BIF>
"""
NET = """net { name = lawn; HR_Desc = "100% \\"made\\"; by hand"; node_size = (80 40); }
node Rain { states = ("yes" "no"); position = (10 -20); }
discrete node Tap { label = "Garden tap"; states = (full half off ); }
node Wet { states = ("wet" "dry"); label = ""; }
potential (Rain |) { data = (0.3 0.7); }
potential (Tap) { data = (0.2 0.3 0.5); }
potential (Wet | Rain Tap) {
  data = (((0.9 0.1) (0.8 0.2) % Rain=yes (
  (0.7 0.3)) ((0.4 0.6) (0.25 0.75) (0 1)));
}
"""
XDSL = f"""<?xml version="1.0" encoding="ISO-8859-1"?>
<smile version="1.0" id="lawn"><nodes>
<cpt id="Rain"><state id="yes"/><state id="no"/><probabilities>0.3 0.7</probabilities></cpt>
<cpt id="Tap"><state id="full"/><state id="half"/><state id="off"/><probabilities>0.2 0.3 0.5</probabilities></cpt>
<cpt id="Wet"><state id="wet"/><state id="dry"/><parents>Rain Tap</parents>
<probabilities>{FLAT}</probabilities></cpt>
</nodes><extensions><genie name="lawn"><node id="Rain"><name>Rain</name><position>0 -30 20 -10</position></node>
<submodel id="a"><name>A</name><submodel id="b"><node id="Tap"><name>Garden tap</name></node></submodel></submodel>
</genie></extensions></smile>
"""
NESTED = "(((0.9, 0.1), (0.8, 0.2), (0.7, 0.3)), ((0.4, 0.6), (0.25, 0.75), (0, 1)))"
DNE = f"""// ~->[DNET-1]->~
bnet lawn {{ visual V1 {{ nodefont = font {{shape= "Arial"; size= 9;}}; NodeSet Node {{Color = 0x00E1E1;}}; }};
node Rain {{ kind = NATURE; states = (yes, no); parents = (); probs = (0.3); visual V1 {{ center = (10, -20); }}; }};
node Tap {{ states = (full, half, off); probs = (0.2, 0.3, 0.5); title = "Garden \\
\ttap"; }};
node Wet {{ states = (wet, dry); inputs = (, T); parents = (Rain, Tap);
  probs = // wet, dry ;
  {NESTED}; }};
}};
"""
SAMPLES = {"bif": BIF, "xmlbif": XMLBIF, "net": NET, "xdsl": XDSL, "dne": DNE}


@pytest.fixture
def load(tmp_path):
    """Load a format's sample, after replacing each old text by the new one that follows it."""

    def load(extension, *edits, encoding="utf-8"):
        text = SAMPLES[extension]
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old in text
            text = text.replace(old, new)
        path = tmp_path / f"lawn.{extension}"
        path.write_bytes(text.encode(encoding))
        return bn.load(path)

    return load


def table(network, name="Wet"):
    return pytest.approx(network.tables[name].values, abs=1e-15)


@pytest.mark.parametrize(
    "case",
    [
        *((extension,) for extension in SAMPLES),
        *((extension, "\n", ending) for extension in SAMPLES for ending in ("\r\n", "\r")),
        ("bif", BIF[BIF.index("(Wet |") :], f'( "Wet" "Rain" "Tap" ) {{ table {BY_STATE} ; }}\x1a'),
        ("bif", "default 0.8 0.2", "table " + BY_STATE.replace("0.9", "0.5").replace("0.1", "0.5")),
        ("bif", "(Wet | Rain", "(WET | rain"),
        ("xmlbif", "<BIF ", '<BIF xmlns="urn:example" ', "<?xml", "\n<?xml"),
        ("xmlbif", ' VERSION="0.3"', "", "DEFINITION", "PROBABILITY", "OUTCOME", "VALUE", FLAT, BY_STATE),
        ("net", "net { name = lawn;", "class lawn { inputs = ();", "40); }", "40);", ")));\n}", ")));\n} }"),
        ("net", "(Tap) {", '(Tap) { model_nodes = (); model_data = (if (Rain == "x", Distribution (1, 2), 3));'),
        ("net", "(0.2 0.3 0.5)", "(2 3 5)"),
        ("dne", NESTED, f"({FLAT.replace(' ', ', ')})"),
        ("dne", NESTED, "(((0.9), (0.8), (0.7)), ((0.4), (0.25), (0)))"),
        ("dne", NESTED, "(0.9, 0.8, 0.7, 0.4, 0.25, 0)"),
        ("dne", "(0, 1)", "(@imposs, 1)"),
        ("dne", "node Tap {", 'node TITLE1 { kind = CONSTANT; discrete = FALSE; title = "A"; }; node Tap {'),
        (
            "dne",
            "node Tap { states = (full, half, off);",
            "define node T {states = (full, half, off);}; node Tap (T) {",
        ),
        ("dne", "node Tap {", "define node T { states = (a, b); }; node Tap (T) {"),
        ("dne", "states = (full, half, off)", 'numstates = 3; statetitles = ("full", "half", "off")'),
    ],
)
def test_every_dialect_gives_the_same_network(load, case):
    network = load(*case)
    assert network.name == "lawn"
    states = {name: variable.states for name, variable in network.variables.items()}
    assert states == {"Rain": ("yes", "no"), "Tap": ("full", "half", "off"), "Wet": ("wet", "dry")}
    assert network.parents["Wet"] == ("Rain", "Tap")
    assert table(network) == np.array(WET)
    assert table(network, "Rain") == np.array([[0.3, 0.7]])
    assert table(network, "Tap") == np.array([[0.2, 0.3, 0.5]])
    assert network.metadata == {"titles": {"Tap": "Garden tap"}, "positions": {"Rain": [10, -20]}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("extension", SAMPLES)
def test_old_encodings(load, extension, encoding):
    assert load(extension, "Garden", "Søren’s", encoding=encoding).metadata["titles"] == {"Tap": "Søren’s tap"}


def test_xml_declares_its_encoding(load):
    network = load("xdsl", "ISO-8859-1", "windows-1250", "Garden", "Łąka", encoding="cp1250")
    assert network.metadata["titles"] == {"Tap": "Łąka tap"}


@pytest.mark.parametrize("state", ["<5", "5-12", ">=7.5", "Asy/Patch", "01", "1.50", "1e3", "table", "a b", "f(x)"])
def test_bif_states_are_verbatim(load, state):
    network = load("bif", "(yes off)", "(yes, off)", "yes", state)
    assert network.variables["Rain"].states == (state, "no")
    assert table(network) == np.array(WET)


def test_bif_names_may_hold_spaces(load):
    assert load("bif", "Rain", "Heavy rain", "Wet", "Wet lawn").parents["Wet lawn"] == ("Heavy rain", "Tap")


@pytest.mark.parametrize(
    ("case", "states", "cuts"),
    [
        (("net", "(full half off )", '("" "" ""); subtype = number; state_values = (1 2.5 4)'), "1|2.5|4", None),
        (("net", "(full half off )", '("a" "b" "c"); subtype = interval; state_values = (0 1 2 3)'), "a|b|c", (1, 2)),
        (
            ("net", "(full half off )", '("" "" ""); subtype = interval; state_values = (-infinity 1 2 infinity)'),
            "-inf - 1|1 - 2|2 - inf",
            (1, 2),
        ),
        (("net", "(full half off )", "([0;1[ [1;2[ >=2)"), "[0;1[|[1;2[|>=2", None),
        (("dne", "states = (full, half, off)", "numstates = 3"), "state0|state1|state2", None),
        (("dne", "states = (full, half, off)", "levels = (5, 2.5, 0)"), "5|2.5|0", None),
        (("dne", "states = (full, half, off)", 'numstates = 3; statetitles = (, "b", )'), "state0|b|state2", None),
        (
            ("dne", "states = (full, half, off)", "discrete = FALSE; levels = (0, 1, 2, INFINITY)"),
            "0 to 1|1 to 2|2 to inf",
            (1, 2),
        ),
        (("dne", "off);", "off); discrete = FALSE; levels = (3, 2, 1, 0);"), "off|half|full", (1, 2)),
    ],
)
def test_numbered_and_interval_nodes(load, case, states, cuts):
    variable = load(*case).variables["Tap"]
    assert ("|".join(variable.states), variable.cuts) == (states, cuts)


def test_hugin_boolean_node(load):
    assert load("net", '("yes" "no")', '("" ""); subtype = boolean').variables["Rain"].states == ("false", "true")


def test_hugin_potential_without_data_is_uniform(load, caplog):
    assert table(load("net", "data = (0.3 0.7);", ""), "Rain") == np.array([[0.5, 0.5]])
    assert "'Rain' has no data" in caplog.text


def test_hugin_continuous_nodes(load):
    more = """continuous node X { } continuous node Y { }
    potential (X) { data = normal (-1.5e1, 2); }
    potential (Y | Rain X) { data = (normal (1 - 2 * X, 0.5) normal (X + -3, 1E-2)); }
    node Rain"""
    network = load("net", "node Rain", more)
    assert network.tables["X"].values.tolist() == [[-15, 2]]
    assert network.tables["Y"].values.tolist() == [[1, -2, 0.5], [-3, 1, 0.01]]


@pytest.mark.parametrize(
    "case",
    [
        (
            *("xdsl", '<cpt id="Wet"', '<deterministic id="Wet"', f"<probabilities>{FLAT}</probabilities></cpt>"),
            "<resultingstates>wet wet dry wet dry dry</resultingstates></deterministic>",
        ),
        ("dne", "probs = //", "functable = //", NESTED, "((wet, wet, dry), (wet, dry, dry))"),
        ("dne", "probs = //", "functable = //", NESTED, "(#0, #0, #1, #0, #1, #1)"),
        ("dne", "probs = //", "levels = (7, 3); functable = //", NESTED, "(7, 7, 3, 7, 3, 3)"),
        ("dne", "probs = //", "discrete = FALSE; levels = (0, 5, 9); functable = //", NESTED, "(0, 4.9, 5, 1, 9, 6)"),
        ("dne", "probs = //", "discrete = FALSE; levels = (0, 0, 9); functable = //", NESTED, "(0, 0, 1, 0, 9, 6)"),
    ],
)
def test_deterministic_nodes(load, case):
    assert table(load(*case)) == np.eye(2)[[0, 0, 1, 0, 1, 1]]


def test_falling_levels_turn_the_states_round(load):
    levels = "discrete = FALSE; levels = (9, 5, 0); functable = //"
    network = load("dne", "probs = //", levels, NESTED, "(9, 6, 4, 7, 0, 1)")
    assert (network.variables["Wet"].states, network.variables["Wet"].cuts) == (("dry", "wet"), (5,))
    assert table(network) == np.eye(2)[[1, 1, 0, 1, 0, 0]]


def test_noisy_max_equals_the_maximum_of_independent_draws(load):
    rain = {1: [0.5, 0.3, 0.2], 0: [0, 0, 1]}  # by the parent's state, strongest first
    tap = {2: [0.6, 0.1, 0.3], 0: [0.1, 0.2, 0.7], 1: [0, 0, 1]}
    leak = [0.01, 0.04, 0.95]
    parameters = " ".join(str(cell) for row in (*rain.values(), *tap.values(), leak) for cell in row)
    network = load(
        *("xdsl", '<cpt id="Wet">', '<noisymax id="Wet"><state id="soaked"/>'),
        f"<probabilities>{FLAT}</probabilities></cpt>",
        f"<strengths>1 0 2 0 1</strengths><parameters>{parameters}</parameters></noisymax>",
    )
    expected = np.zeros((2, 3, 3))
    for r, t, *draws in itertools.product(range(2), *[range(3)] * 4):
        expected[r, t, min(draws)] += rain[r][draws[0]] * tap[t][draws[1]] * leak[draws[2]]
    assert table(network) == expected.reshape(6, 3)


@pytest.mark.parametrize("mark", ["@undef", "@imposs", "*"])
def test_netica_rows_that_are_not_given(load, caplog, mark):
    assert table(load("dne", "(0.8, 0.2)", f"({mark}, {mark})")) == np.array([WET[0], [0.5, 0.5], *WET[2:]])
    assert "'Wet' are made uniform" in caplog.text


def test_a_missing_table_is_noted(load, caplog):
    assert "Rain" not in load("dne", "probs = (0.3);", "").tables
    assert "no table for 'Rain'" in caplog.text


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (("bif", "default 0.8 0.2;", ""), r"line 8: .*'Wet' has no row for \('yes', 'half'\)"),
        (("bif", "(no, off)", "(no, full)"), "line 12: .*second entry"),
        (("bif", "(yes off)", "(yes of)"), "line 13: 'of' is no state of 'Tap'"),
        (("bif", "0.7 0.3", "0.7 0.4"), "line 13: .*'Wet' sums to 1.1"),
        (("bif", "0.7 0.3", "1"), "line 13: 'Wet' has 2 states"),
        (("bif", "0.7 0.3", "0.7 x"), "line 13: this is not valid BIF"),
        (("bif", "[3]", "[4]"), "line 4: 'Tap' is declared with 4 states"),
        (("bif", "discrete [2] { yes, no }", "continuous"), "line 2: 'Rain' is .*'continuous'"),
        (("bif", "(Wet | Rain,", "(Wet, Rain |"), "line 8: 'Wet' is part of a joint table"),
        (("bif", "(Rain) { table", "(Rain | Wet) { default"), "line [68]: The edges form a cycle"),
        (("bif", "probability (Rain) { table 0.3, 0.7; }", ""), "line 2: nothing gives .*'Rain'"),
        (("bif", "variable Wet", "variable Rain"), "line 5: 'Rain' is declared twice"),
        (("bif", "0.75;\n}", "0.75;"), "line 14: the BIF ends too soon"),
        (("bif", "0.75;\n}", "0.75; } /*"), "line 14: this comment is never closed"),
        (("bif", '"made; by // hand"', 'bnlearn_lite = "%7B"'), "line 1: the property bnlearn_lite is damaged"),
        (("xmlbif", "nature", "decision"), "line 4: 'Tap' is .*'decision'"),
        (("xmlbif", "nature", "utility"), "line 4: 'Tap' is .*'utility'"),
        (("xmlbif", "<GIVEN>Tap", "<GIVEN>Top"), "line 9: 'Top' is not declared"),
        (("xmlbif", FLAT, BY_STATE), "line 10: Row 1 of the table of 'Wet' .* sums to 1.7"),
        (("xmlbif", "</NETWORK>", "</NETWORK><NETWORK/>"), "line 11: .*second <network>"),
        (("xmlbif", "<BIF ", '<!DOCTYPE BIF [<!ENTITY a "b">]><BIF '), "line 2: XML entities"),
        (("xmlbif", "BIF", "html"), "line 2: this is not XMLBIF"),
        (("net", "discrete node", "decision"), "line 3: 'Tap' is .*'decision'"),
        (("net", "discrete node", "utility"), "line 3: 'Tap' is .*'utility'"),
        (("net", "discrete node", "discrete function"), "line 3: 'Tap' is .*'discrete function'"),
        (("net", "node Wet", "instance Yard : yard (a = Rain; b = c) { } node Wet"), "line 4: 'Yard' is .*'instance'"),
        (("net", "data = (0.3 0.7)", "model_data = (Distribution (3, 7))"), "line 5: 'Rain' is an equation node"),
        (("net", "data = (0.3 0.7)", "dta = (0.3 0.7)"), "line 5: .*'Rain' has 'dta', but no data"),
        (("net", "(0.3 0.7)", "(0.3 0.3)"), "line 5: .*'Rain' sums to 0.6"),
        (
            ("net", "node Rain", "continuous node Rain", "data = (0.3 0.7);", ""),
            "line 7: 'Wet' is a discrete node with",
        ),
        (("net", "node Rain", "continuous node Rain", "(0.3 0.7)", "normal (1 2, 3)"), "line 5: .*not a linear mean"),
        (("xdsl", "</nodes>", '<decision id="Mow"/></nodes>'), "line 7: 'Mow' is .*'decision'"),
        (("xdsl", "</nodes>", '<equation id="E"/></nodes>'), "line 7: 'E' is .*'equation'"),
        (("xdsl", "</nodes>", '<noisyadder id="N"/></nodes>'), "line 7: 'N' is .*'noisyadder'.*general chance node"),
        (("xdsl", 'cpt id="Tap"', 'cpt id="Tap" dynamic="plate"'), "line 4: 'Tap' is a node with time slices"),
        (("xdsl", "</nodes>", '</nodes><dynamic><cpt id="Wet"/></dynamic>'), "line 7: 'Wet' is a node with time"),
        (("xdsl", "0.25 ", ""), "line 6: the table of 'Wet' needs 12 numbers"),
        (("dne", "NATURE", "DECISION"), "line 3: 'Rain' is .*'decision'"),
        (
            ("dne", "node Rain { kind = NATURE", "param Rain { kind = DISCONNECTED"),
            "line 3: 'Rain' is .*'disconnected'",
        ),
        (("dne", "NATURE", "CONSTANT"), "line 6: 'Rain' is a constant with the child 'Wet'"),
        (("dne", "probs = (0.3)", 'equation = "p (Rain | ) = 0.5"'), "line 3: 'Rain' is an equation node"),
        (("dne", "states = (yes, no)", "discrete = FALSE"), "line 3: 'Rain' is a continuous node without levels"),
        (("dne", "inputs = (, T)", "delays = ((0), (1))"), "line 6: 'Wet' is a node with time slices"),
        (("dne", "(0.8, 0.2)", "(0.8)"), "line 7: the rows of the table of 'Wet' differ"),
        (("dne", "(0.8, 0.2)", "(0.8, @undef)"), "line 7: .*'Wet' must hold only finite"),
        (("dne", "(0.3)", "(1.3)"), "line 3: .*'Rain' sums to 1.3"),
        (("dne", "node Tap", "node Tap (T)"), "line 4: there is no 'T' to inherit from"),
    ],
)
def test_refusals_name_file_line_and_cause(load, case, message):
    with pytest.raises(bn.NetworkError, match=rf"lawn\.{case[0]}: {message}"):
        load(*case)


PARENTS = [f"p{number}" for number in range(40)]


@pytest.mark.parametrize(
    "case",
    [
        ("net", "(80 40)", "(" * 100_000),
        ("dne", "(0.3)", "(" * 100_000),
        ("xdsl", "<nodes>", "<a>" * 100_000),
        ("dne", "states = (yes, no)", "numstates = 999999999999"),
        (
            *("bif", "probability (Rain) { table"),
            "".join(f"variable {parent} {{ type discrete [2] {{a, b}}; }}" for parent in PARENTS)
            + f"probability (Rain | {', '.join(PARENTS)}) {{ default",
        ),
        (
            *("net", "potential (Rain |) { data = (0.3 0.7);"),
            "".join(f'node {parent} {{ states = ("a" "b"); }}' for parent in PARENTS)
            + f"potential (Rain | {' '.join(PARENTS)}) {{",
        ),
        (
            *("xdsl", "<nodes>"),
            '<nodes><noisymax id="N"><state id="a"/><state id="b"/><state id="c"/><parents>'
            f"{' '.join(PARENTS)}</parents><parameters>{'0 0 1 ' * 81}</parameters></noisymax>"
            + "".join(f'<cpt id="{parent}"><state id="a"/><state id="b"/></cpt>' for parent in PARENTS),
        ),
    ],
    ids=lambda case: case[0],
)
def test_limits(load, case):
    with pytest.raises(bn.LimitError, match=r"line \d+: .*the limit"):
        load(*case)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("extension", SAMPLES)
def test_damaged_files_are_read_or_refused_by_line(tmp_path, extension):
    random, path, refused = np.random.default_rng(0), tmp_path / f"damaged.{extension}", 0
    sample = SAMPLES[extension]
    scraps = [*'(){}[]<>;,"|=%*#\\\n -09é', "", "", "", "1e999", "nan", "/*", "//", "@undef", "()"]
    for _ in range(400):
        text = sample
        for _ in range(random.integers(1, 3)):
            start, source = random.integers(len(sample), size=2)
            scrap = sample[source : source + 30] if random.random() < 0.2 else scraps[random.integers(len(scraps))]
            text = text[:start] + scrap + text[start + random.choice([0, 1, 1, 3, 12, 9999]) :]
        path.write_text(text, encoding="utf-8")
        try:
            assert all(np.allclose(table.values.sum(axis=1), 1) for table in bn.load(path).tables.values())
        except bn.BnlearnError as error:
            assert str(error).startswith(f"{path}: line "), text
            refused += 1
    assert refused > 200

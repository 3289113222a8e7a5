import tracemalloc
from pathlib import Path

import pytest

import hboa
from hboa.formats import table
from hboa.formats.source import Source
from tests.formats.cases import values


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "table.csv").write_text(text.replace("/", "\n"))
        return hboa.load(tmp_path / "table.csv", **options)

    return load


@pytest.mark.parametrize(
    "text",
    [
        "sequences,fitness/11,4/00,0.5/10,3/01,2",
        "sequences,fitness/0,0.5/1,2/10,3/11,4",
        "sequences,fitness/0.0,0.5/1.0,2/10.0,3/11.0,4",
        'Genotype,Fitness (log)/\'00,0.5/="01",2/"10",3/11,4',
        "pos2,fitness,pos1/0,0.5,0/1,2,0/0,3,1/1,4,1",
        "sequences,pos1,pos2,fitness/0,0,0,0.5/1,0,1,2/1E+01,1,0,3/1.1E+01,1,1,4",
        ",sequences,fitness,note,/0,00,0.5,,/1,01,2,odd,/2,10,3/3,11,4,,/,,,,",
        "sep=;/Fitness of each genotype/sequences;fitness/00;0,5/01;2/10;3,000/11;4",
        'sequences,fitness/00,"0,5"/01,2/10,3/11,4/11,4e0',
        "sequences  fitness/00  0.5/01  2/10  3/11  4",
        "Genotype,Growth rate/00,0.5/01,2/10,3/11,4",
        "Growth data, 2024//Genotype;Relative fitness;Note/00;0,5;ok/01;2;/10;3;/11;4;",
        '"","Strain","OD"/"1","00",0.5/"2","01",2/"3","10",3/"4","11",4',
        "Fitness landscape/genotype growth/00 0.5/01 2/10 3/11 4",
        "rbs,topA,fitness/0,0,0.5/0,1,2/1,0,3/1,1,4",
        ",Fitness,x,y/0,0.5,0,0/1,2,0,1/2,3,1,0/3,4,1,1",
        "rbs\ttopA\tgrowth/0\t0\t0.5/0\t1\t2/1\t0\t3/1\t1\t4",
        "rbs,topA,fitness,Remarks/0,0,0.5,ok/0,1,2,/1,0,3,/1,1,4,",
        "Genotype, growth/Genotype,Growth/00,0.5/01,2/10,3/11,4",
        "pos1,pos2,growth/0,0,0.5/0,1,2/1,0,3/1,1,4",
        "note,sequences,fitness/,00,0.5/,01,2/# old,01,7/,10,3/,11,4",
    ],
)
def test_a_table_as_spreadsheets_save_it(load, text):
    assert values(load(text)) == [0.5, 2, 3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sequences,fitness/00,1/11,2", "line 3: .* 2 of the 4 genotypes missing: 01, 10"),
        ("sequences,fitness/01,1/10,2/1,3", "line 4: genotype 01 .* 3, .* with 1 on line 2"),
        ("sequences,pos1,pos2,fitness/01,1,0,1", "line 2: genotype 01 conflicts"),
        ("sequences,fitness/0,1/1,", "line 3: the fitness of genotype 1 is ''"),
        ("sequences,fitness/0,1/1,NaN", "line 3: .*'NaN', not a finite number"),
        ("sequences,fitness/0,1/1,2/Total,3", "line 4: expected a genotype .* 'Total': remove"),
        ("sequences,fitness/1.1E+11,1", "line 2: .* a spreadsheet has rounded it"),
        ("sequences,fitness/0,1,5/1,2,5", "line 2: the row has 3 cells"),
        ("sequences;fitness/0;1,234/1;2", "line 2: .* no thousands separators"),
        ("sequences;fitness/0;1,5/1;1.234", "line 2: .* one decimal mark"),
        ("sequences;fitness/0;1,5/1;1.234,5", "line 3: .* no thousands separators"),
        ("00,1/01,2/10,3/11,4", "line 1: found no header"),
        ("Genotype,OD,SD/0,1,.1/1,2,.1", "line 1: .* 'OD', 'SD' could each be .* to 'fitness'"),
        ("run;genotype;price/1;0;EUR 5/2;1;EUR 3", "line 1: .* 'run', 'price' could each be"),
        ("id,genotype,growth/1,0,/2,1,", "line 1: the columns 'id', 'growth' could each be"),
        ("genotype  mean fitness  sd/0  2.5  0.1/1  1.5  0.1", "line 2: the row has 3 cells"),
        ("genotype  fitness  sd/0  2.5  0.1/1       0.1 ", "line 3: the row has 2 cells"),
        ("genotype;fitness/0;518/1;2.856", "line 3: .* no thousands separators"),
        ("Genotype,OD,Day/0,1%,1/1,2%,2", "line 1: .* 'OD', 'Day' could each be"),
        ("a,b,SD,fitness/0,0,.1,1/0,1,.2,2", "line 1: .* 'a', 'b', 'SD', 'fitness' .* pos1"),
        ("a,ok,fitness/0,1,1/1,1,2", r"line 3: .* missing: 00, 10 \(the sites are 'a', 'ok'"),
        ("genotype,fitness/WT,1/1,2", "line 2: .* 'WT': write each site as 0 or 1"),
        ("sequence,growth/AA,1/AV,2", "line 2: .* 'AA': write each site as 0 or 1"),
        ("pos1,pos2,fitness/A,A,1", "line 2: .* 'pos1', not 'A': write each site as 0 or 1"),
        ("pos1,pos2,fitness/01,,1", "line 2: .* 'pos2', not ''"),
        ("genotype,fitness/bits,AU/0,1/1,2", "line 2: .* remove any row of units"),
        ("genotype,growth/-,AU/0,1/1,2", "line 2: .* remove any row of units"),
        ("genotype,growth/0,/1,2", "line 2: the fitness of genotype 0 is ''"),
        ("genotype,growth", "line 1: there are no rows"),
        ("genotype,fitness/0,1/0,1.1/1,2", "line 3: .* average any replicates"),
        ('genotype,fitness,note/0,1,"a/b"/1,NA,', "line 4: the fitness of genotype 1 is 'NA'"),
        ("sequences,fitness,Fitness/0,1,1", "line 1: two columns"),
        ("pos1,pos3,fitness/0,0,1", "line 1: .* skip or repeat"),
        ("sequences,fitness", "line 1: there are no rows"),
        (f"sequences,fitness/{'1' * 40},1", "line 2: a table over 40 variables is past the limit"),
    ],
)
def test_a_fault_is_named(load, text, message):
    with pytest.raises(ValueError, match=f"table.csv: {message}"):
        load(text)


def test_a_table_may_be_minimised(load):
    text = "genotype,cost/00,3/01,2/10,0.5/11,4"
    result = hboa.solve(load(text, minimize=True))
    assert (result.x.tolist(), result.fitness) == ([1, 0], 0.5)
    with pytest.raises(ValueError, match=r"hboa.load\(path, minimize="):
        hboa.solve(load(text), minimize=True)


def test_a_long_table_is_read_in_little_memory_and_keeps_its_lines(load):
    rows = [f"{entry:016b},{entry}.125" for entry in range(1 << 16)]
    text = "/".join(["genotype,fitness", *rows[:999], "", *rows[999:]])
    assert load(text).tables[0].tolist() == [entry + 0.125 for entry in range(1 << 16)]
    source = Source(Path("table.csv"), text.replace("/", "\n"))
    tracemalloc.start()
    table.read(source)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.5 * len(text)
    with pytest.raises(ValueError, match=r"line 65539: .* with 65535\.125 on line 65538"):
        load(f"{text}/{'1' * 16},0")

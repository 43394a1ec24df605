//! Scattering data as instruments and spreadsheets save it.

use ndgpu::ErrorKind;
use ndgpu::sas::{DataFile, ReadOptions};

const ROWS: [[f64; 4]; 5] = [
    [0.01, 1234.5, 12.5, 0.001],
    [0.02, 250.25, 2.5, 0.002],
    [0.03, 31.5, 0.75, 0.003],
    [0.04, 2.125, 0.5, 0.004],
    [0.05, -0.25, 0.25, 0.005],
];

/// Each row, put into a pattern where `Q` is q in 1/nm and `R` is dq in 1/nm.
fn table(pattern: &str) -> String {
    let row = |(index, [q, i, e, r]): (usize, &[f64; 4])| {
        let cells = [('q', *q), ('i', *i), ('e', *e), ('r', *r), ('Q', 10.0 * q), ('R', 10.0 * r), ('n', index as f64)];
        let cell = |mark| {
            cells.iter().find(|(name, _)| *name == mark).map_or(mark.to_string(), |(_, value)| value.to_string())
        };
        pattern.chars().map(cell).collect::<String>()
    };
    ROWS.iter().enumerate().map(row).collect()
}

fn read(text: impl AsRef<[u8]>) -> ndgpu::Result<DataFile> {
    DataFile::from_bytes(text.as_ref(), &ReadOptions::default())
}

#[track_caller]
fn assert_is_the_table(file: &DataFile, context: &str) {
    let [set] = &file.sets[..] else { panic!("{context}: {file:?}") };
    let columns = [Some(&set.q), Some(&set.intensity), set.error.as_ref(), set.dq.as_ref()];
    for (index, column) in columns.into_iter().enumerate() {
        let is_right = |column: &Vec<f64>| {
            column.len() == ROWS.len()
                && column.iter().zip(ROWS).all(|(value, row)| (value / row[index] - 1.0).abs() < 1e-14)
        };
        assert!(column.is_some_and(is_right), "{context}: {set:?}");
    }
}

fn xml(points: &str) -> String {
    format!(
        "<?xml version='1.0'?>\n<SASroot xmlns='urn:cansas1d:1.1'><SASentry><SASdata>\n\
         {points}</SASdata></SASentry></SASroot>"
    )
}

fn xml_points(unit: &str) -> String {
    let row = |[q, i, e, r]: &[f64; 4]| {
        let (q, r) = (10.0 * q, 10.0 * r);
        format!(
            "<Idata><Q unit='{unit}'>{q}</Q><I unit='1/cm'> {i} </I>\
             <Idev>{e}</Idev><Qdev unit='{unit}'>{r}</Qdev></Idata>\n"
        )
    };
    ROWS.iter().map(row).collect()
}

fn spellings() -> Vec<String> {
    let plain = table("q i e r\n");
    let commas = |text: String| text.replace('.', ",");
    vec![
        plain.clone(),
        table("  q \t\t i\te   r \r\n"),
        table("q,i,e,r,,\r"),
        table("\"q\", \"i\", \"e\", \"r\"\n\n"),
        table("| q | i | e | r |\n"),
        commas(table("q;i;e;r\r\n")),
        commas(table("q i e r\n")),
        commas(table("q\ti\te\tr\n")).replace("1234", "1 234"),
        commas(table("q;i;e;r\n")).replace("1234", "1.234"),
        commas(table("\"q\",\"i\",\"e\",\"r\"\n")),
        plain.replace("0.01 1234.5 12.5 0.001", "０．０１　１２３４．５ １２.５ ０.００１"),
        plain.replace("0.01 ", "1.0D-02 ").replace('-', "−"),
        plain.lines().rev().flat_map(|line| [line, " # checked\n"]).collect(),
        format!("\u{feff}Silica, 25 °C\n 5 0 0 0 1 5 0\n0 0 0 0\n 3 (F12.5,2E16.6)\n{plain}\nEnd of run 7\n\x1a"),
        format!("<X> <Y> <dY> <dX>\n--- --- --- ---\n{plain}"),
        format!("# q in 1/nm\n{}", table("Q i e R\n")),
        format!("# x (um) -1.5, z (nm) -1.5\n# absorption 0.003 1/um, exposure 10 s\n{plain}"),
        format!("# q in (nm)^-1\n{}", table("Q i e R\n")),
        format!("q I dI dq\n[nm] [a.u.] [a.u.] [nm]\n{}", table("Q i e R\n")),
        format!("q I dI(rel.units) dq\n{plain}"),
        format!("{}Units: nm^-1\n", table("Q i e R\n")),
        format!("# q (nm⁻¹)  I(q) [1/cm]  std. dev.  dq\n{}", table("Q i e R\n")),
        format!("q_nm^-1 I_cm^-1 I_err q_err\n{}", table("Q i e R\n")),
        format!("q;Intensität;Fehler;dq\n1/nm;1/cm;1/cm;1/nm\n{}", commas(table("Q;i;e;R\n"))),
        format!("sigmaQ,Intensity,Q (1/Å),Error\n{}", table("r,i,q,e\n")),
        format!("Q I(Q) σ(I) σ(Q)\n{plain}"),
        format!("q(A-1) I(q) Sig(q) dq\n{plain}"),
        format!(",q,I,dI,dq\n{}", table("n,q,i,e,r\n")),
        format!("Report,,,,,\n,,,,,\n,q,I,dI,,dq\n{},,,,,\n", table(",q,i,e,,r\n")),
        format!("The 6 columns are | Q (1/A) | I | dI | sigmaQ | meanQ | Shadow|\n{}", table("0.5 i e r q 1\n")),
        format!(
            "Title\nSAXS\n5 0 0 0 0 0 0 0\n0 1 0 1 0.15\n25 1 0 0 0\n{}<value key=\"unit\">n_m^-1</value>",
            table("Q i e R\n")
        ),
        format!("# q*nm I_abs stddev dq\n{}", table("Q i e R\n")),
        format!("q·nm,I·cm,dI,dq\n{}", table("Q,i,e,R\n")),
        format!("{}angular-unit: nm\n", table("Q i e R\n")),
        format!("# q [nm]\n# wavelength unit: angstrom\n{}", table("Q i e R\n")),
        format!("Small-angle scattering, in degrees C\nSample angle: 15 deg\n{plain}"),
        format!("# I,q (1/nm),dI,dq\n{}", table("i Q e R\n")),
        format!("# Columns: I q dI dq\n{}", table("i q e r\n")),
        table("q\ti\te\tr\n").replace("2.125\t", "2.125\t\t"),
        table("'q','i','e','r'\n"),
        xml(&xml_points("1/nm")),
    ]
}

#[test]
fn every_spelling_gives_the_same_curve() {
    for text in spellings() {
        let file = read(&text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_is_the_table(&file, &text);
        assert_eq!(file.warnings(), [""; 0], "{text}");
    }
    let text = format!("q (Å-1)\tI\tdI\tdq\n{}", table("q\ti\te\tr\n"));
    let latin_1: Vec<u8> = text.chars().map(|character| character as u8).collect();
    let utf_16: Vec<u8> = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [latin_1, utf_16] {
        assert_is_the_table(&read(bytes).unwrap(), "another encoding");
    }
}

#[test]
fn latin_1_is_read_where_its_lost_characters_leave_no_doubt() {
    let latin_1 = |text: &str| read(text.chars().map(|character| character as u8).collect::<Vec<_>>());
    let (plain, nanometres) = (table("q;i;e;r\n"), table("Q;i;e;R\n"));
    let micrometres = |header| changed(header, |[q, i, e, r]| [1e4 * q, i, e, 1e4 * r]);
    for text in [
        format!("Müller, 25 °C\nq (1/Å);Intensität;Fehler;dq (1/Å)\n{plain}"),
        format!("q (1/Ångström);Intensité (cm²/g);dI;dq\n{plain}"),
        format!("q;I;dI;dq\n{}", plain.replace('.', ",").replace("1234", "1\u{a0}234")),
        format!("q (nm¯¹);I;dI;dq\n{nanometres}"),
        format!("q·nm;I·cm;dI;dq\n{nanometres}"),
        micrometres("q (µm-1),I,dI,dq"),
        micrometres("# q unit: µm"),
        xml(&xml_points("1/nm")).replace("?>", " encoding='ISO-8859-1'?><!-- é -->").replace("1/cm", "cm-¹"),
    ] {
        for file in [latin_1(&text), read(&text)] {
            assert_is_the_table(&file.unwrap_or_else(|error| panic!("{text}: {error}")), &text);
        }
    }
    for names in ["q²;I;dI", "q;I·q²;dI", "q;I(q)·q;dI", "q;Intensity·q²;dI", "q;I;sigma²", "x (°);I;dI"] {
        let message = latin_1(&format!("{names};dq\n{plain}")).expect_err(names).to_string();
        assert!(message.contains("line 1 is not UTF-8"), "{names}: {message}");
    }
}

#[test]
fn every_line_is_accounted_for() {
    let rows = table("q,i,e,r\n").replace("0.03,", "0.025,#N/A,1,1\n# moved\nshutter closed\n0.026,4,,1\n0.03,");
    let file = read(format!("Title\n0,1,1,1\n{rows}0.06,1.\n\nEnd\n")).unwrap();
    assert_is_the_table(&file, "with gaps");
    let skipped: Vec<_> = file.skipped.iter().map(|skipped| (skipped.line, skipped.is_row)).collect();
    assert_eq!(skipped, [(1, false), (2, true), (5, true), (6, false), (7, true), (8, true), (12, true), (14, false)]);
    assert_eq!(file.warnings()[..2], ["line 2 is left out: q is 0", "line 5 is left out: I has no value"]);

    let file = read(format!("q,Sample A,Sample B\n{}", table("q,i,e\n"))).unwrap();
    assert!(file.warnings()[0].contains("\"Sample B\" is taken for dI"));

    let file = read(xml(&format!("{}<Idata><Q>0.06</Q><I>NaN</I></Idata>", xml_points("nm^-1")))).unwrap();
    assert_eq!(file.warnings(), ["line 8 is left out: I has no value"]);
}

#[test]
fn what_may_be_misread_gets_a_warning() {
    let warning = |text: String| read(&text).unwrap().warnings().join("\n");
    let (plain, falling) = (table("q i e\n"), table("q i e\n").lines().rev().collect::<Vec<_>>().join("\n"));
    assert!(warning(format!("d(nm) I dI\n{plain}")).contains("\"d(nm)\" is taken for q"));
    assert!(warning(format!("{falling}\n\n{falling}")).contains("starts again at line 7"));
    assert!(warning(format!("# q in 1/nm\nq(1/A) I dI\n{plain}")).contains("differ in the unit"));
    let second = read(format!("q(1/nm) I dI\n{plain}\n# second, q in 1/A\n{plain}"));
    assert!(second.unwrap_err().to_string().contains("above line 9 differ in the unit"));
    assert!(warning(format!("٠٫٠٠٥ ١٢ ٣\n{plain}")).contains("line 1 is left out: its digits"));
    assert!(warning(plain.repeat(2)).contains("starts again at line 6"));
    assert!(warning(format!("{plain}high q\n0.06 1\n0.07 2\n")).contains("line 8 is left out"));

    for (header, first) in [("# q in 1/um", 1e-6), ("Qnm-1 I dI", 1e-3), ("qinvnm I dI", 1e-3)] {
        assert_eq!(read(format!("{header}\n{plain}")).unwrap().sets[0].q[0], first, "{header}");
    }
}

/// The table under a header, with each row changed.
fn changed(header: &str, change: impl Fn([f64; 4]) -> [f64; 4]) -> String {
    let line = |row| change(row).map(|value| format!("{value:e}")).join(",") + "\n";
    format!("{header}\n{}", ROWS.map(line).concat())
}

#[test]
fn absolute_intensities_are_converted() {
    let per_metre = |[q, i, e, r]: [f64; 4]| [q, 100.0 * i, 100.0 * e, r];
    let headers = ["q,I (1/m),dI (1/m),dq", "q,I(q) [m^-1 sr^-1],dI,dq", "q,I_m-1,dI,dq", "# q in 1/A, I(q) in 1/m"];
    let mut texts = headers.map(|header| changed(header, per_metre)).to_vec();
    texts.push(changed("q,I,dI,dq\n1/A,1/m,1/m,1/A", per_metre));
    texts.push(changed("q,I (1/(m sr)),dI,dq", per_metre));
    texts.push(changed("q,I (mm-1),dI (1/m),dq", |[q, i, e, r]| [q, i / 10.0, 100.0 * e, r]));
    let point = |[q, i, e, r]: [f64; 4]| {
        let (i, e, r) = (100.0 * i, e / 10.0, 100.0 * r / q);
        format!("<Idata><Q>{q}</Q><I unit='1/m'>{i}</I><Idev unit='1/mm'>{e}</Idev><Qdev unit='%'>{r}</Qdev></Idata>")
    };
    texts.push(xml(&ROWS.map(point).concat()));
    for text in texts {
        let file = read(&text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_is_the_table(&file, &text);
        assert_eq!((&*file.sets[0].intensity_unit, file.warnings()), ("1/cm", vec![]), "{text}");
    }
    for unit in ["a.u.", "counts/s", "cm2/g", "1e-3/cm"] {
        let file = read(changed(&format!("q,I ({unit}),dI,dq"), |row| row)).unwrap();
        assert_is_the_table(&file, unit);
        assert_eq!((&*file.sets[0].intensity_unit, file.warnings().len()), (unit, usize::from(unit == "1e-3/cm")));
    }
}

#[test]
fn relative_errors_and_widths_are_used() {
    type Change = fn([f64; 4]) -> [f64; 4];
    let cases: [(&[&str], Change); 6] = [
        (&["dI (%),dq", "SD(%),dq", "dI/I (%),dq", "error percent,dq"], |[q, i, e, r]| [q, i, 100.0 * e / i.abs(), r]),
        (&["dI[rel],dq", "I_err/I,dq", "dI/I,dq", "rel. error,dq"], |[q, i, e, r]| [q, i, e / i.abs(), r]),
        (&["sigma^2,dq", "sigma(I)^2,dq", "variance,dq"], |[q, i, e, r]| [q, i, e * e, r]),
        (&["dI,dq/q", "dI,sigma_q/q", "dI,Resolution(dq/q)", "dI,Δq/q"], |[q, i, e, r]| [q, i, e, r / q]),
        (&["dI,dq(%)", "dI,dq/q [%]"], |[q, i, e, r]| [q, i, e, 100.0 * r / q]),
        (&["dI,dq/q (FWHM)"], |[q, i, e, r]| [q, i, e, (8.0 * 2f64.ln()).sqrt() * r / q]),
    ];
    for (names, change) in cases {
        for text in names.iter().map(|names| changed(&format!("q,I,{names}"), change)) {
            let file = read(&text).unwrap_or_else(|error| panic!("{text}: {error}"));
            assert_is_the_table(&file, &text);
            assert_eq!(file.warnings(), [""; 0], "{text}");
        }
    }
    assert_is_the_table(&read(format!("q,I,dI (%),dI,dq\n{}", table("q,i,7,e,r\n"))).unwrap(), "both kinds");
    let percentages = read(format!("q,I,rel. error\n{}", table("q,i,5\n")));
    assert!(percentages.unwrap_err().to_string().contains("add (%)"));
}

#[test]
fn a_line_of_counts_is_no_point() {
    let (rising, mut falling) = (table("q i e r\n"), table("q i e r\n").lines().rev().collect::<Vec<_>>().join("\n"));
    falling += "\n";
    for (above, rows, below) in [
        ("10 1 1 0\n", &rising, ""),
        ("5 1 1 0\n1.54 300 1 0\n", &rising, ""),
        ("10 1 1 0\n", &falling, ""),
        ("", &rising, "5 0 0 0\n"),
    ] {
        let file = read(format!("{above}{rows}{below}")).unwrap();
        assert_is_the_table(&file, above);
        assert_eq!(file.warnings().len(), above.lines().count() + below.lines().count());
    }
    assert_eq!(read("0.2 9\n0.4 7\n0.6 5\n0.8 3\n1 2\n").unwrap().sets[0].q.len(), 5);
}

#[test]
fn a_table_of_angles_is_refused() {
    let headers = ["2-Theta Angle (Degrees)", "2θ", "# 2th_deg I sigma", "Angle, Counts", "Two theta\nIntensity\n5"];
    let texts = headers.map(|header| format!("{header}\n{}", table("Q i\n")));
    for text in texts.into_iter().chain([format!("{}angular-unit: degrees\n", table("Q i\n"))]) {
        assert!(read(&text).expect_err(&text).to_string().contains("an angle"), "{text}");
    }
}

#[test]
fn an_ambiguous_file_names_the_option_that_settles_it() {
    let usual = ReadOptions::default;
    let columns = |list: &str| ReadOptions { columns: Some(list.parse().unwrap()), ..usual() };
    let nanometres = || ReadOptions { q_unit: Some("1/nm".parse().unwrap()), ..usual() };
    let skipping = || ReadOptions { skip_bad_rows: true, ..usual() };
    let with_row = |row: &str| table("q i e r\n").replace("0.03 ", &format!("{row}\n0.03 "));
    let cases = [
        (table("q i 7 e r\n"), "line 1", "`columns`", columns("q,I,-,dI,dq")),
        (table("q,i,,e,r\n"), "line 1", "`columns`", columns("q,I,dI,dq")),
        (table("n q i e r\n"), "line 1", "`columns`", columns("-,q,I,dI,dq")),
        (table("q i r e\n"), "larger than q", "`columns`", columns("q,I,dq,dI")),
        (format!("q I1 I2 dI dq\n{}", table("q 1 i e r\n")), "line 1", "`columns`", columns("q,-,I,dI,dq")),
        (format!("q in 1/A\nor q in 1/nm\n{}", table("Q i e R\n")), "lines 1 and 2", "`q_unit`", nanometres()),
        (format!("binned to 0.1 nm-1\n{}", table("Q i e R\n")), "line 1", "`q_unit`", nanometres()),
        (format!("q (1/pixel),I,dI,dq\n{}", table("Q,i,e,R\n")), "line 1", "`q_unit`", nanometres()),
        (format!("q (10^-1 1/A),I,dI,dq\n{}", table("Q,i,e,R\n")), "a factor", "`q_unit`", nanometres()),
        (format!("q (1/nm),I,dI,dq (1/A)\n{}", table("Q,i,e,R\n")), "different units", "`q_unit`", nanometres()),
        (xml(&xml_points("degrees")), "line 3", "`q_unit`", nanometres()),
        (with_row("0.025 1O.5 1 0.1"), "line 3: I is \"1O.5\"", "`skip_bad_rows`", skipping()),
        (with_row("0.025 1 0.1"), "line 3", "`skip_bad_rows`", skipping()),
        (with_row("0.025,1,1,0.1"), "line 3", "`skip_bad_rows`", skipping()),
    ];
    for (text, place, option, options) in cases {
        let message = read(&text).expect_err(&text).to_string();
        assert!(message.contains(place) && message.contains(option), "{text}: {message}");
        assert_is_the_table(&DataFile::from_bytes(text.as_bytes(), &options).unwrap(), &text);
    }

    let text = "1,250;2,500\n1,500;3,750\n";
    assert!(
        read(text).unwrap_err().to_string().contains("1,250 on line 1 could mark decimals or thousands; set `decimal`")
    );
    for (mark, first) in [("comma", 2.5), ("point", 2500.0)] {
        let options = ReadOptions { decimal: Some(mark.parse().unwrap()), ..usual() };
        assert_eq!(DataFile::from_bytes(text.as_bytes(), &options).unwrap().sets[0].intensity[0], first);
    }
}

#[test]
fn other_files_are_refused_with_the_cause() {
    let cases: [(Vec<u8>, &str); 20] = [
        (table("n q i\n").into(), "count the rows"),
        (table("q i q e\n").into(), "dI repeats q"),
        (format!("q Intensity dI\n{}", table("q i e r\n")).into(), "3 names for 4 columns"),
        (format!("q,I*q,dI\n{}", table("q,i,e\n")).into(), "not plain q or I"),
        (format!("q,1/I,dI\n{}", table("q,i,e\n")).into(), "not plain q or I"),
        (format!("q^2,ln(I)\n{}", table("q,i\n")).into(), "not plain q or I"),
        ("1 ".repeat(40_000).into(), "line 1 is longer"),
        ("1.5 2\nstop\n".repeat(5001).into(), "5000 pieces"),
        ("".into(), "empty"),
        ("q I dI\n".into(), "no table"),
        (b"\x89HDF\r\n".into(), "HDF5"),
        (b"1 2\n\0\x01".into(), "binary"),
        (format!("Qx Qy I err\n{}", table("q i e r\n")).into(), "2-D"),
        (format!("2theta I\n{}", table("q i\n")).into(), "an angle"),
        ("<html><p>1 2</p></html>".into(), "<SASroot>"),
        (xml(&xml_points("1/A")).as_bytes()[..300].into(), "damaged"),
        ("<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>".into(), "DTD"),
        (xml(&format!("{}{}", "<a>".repeat(50_000), "</a>".repeat(50_000))).into(), "no <Idata>"),
        (vec![b'\n'; 1_000_001], "1000000 lines"),
        (vec![b'1'; (32 << 20) + 1], "32 MiB"),
    ];
    for (bytes, cause) in cases {
        let error = read(bytes).expect_err(cause);
        assert!(error.kind() == ErrorKind::Format && error.to_string().contains(cause), "{cause}: {error}");
    }
}

#[test]
fn a_file_may_hold_several_curves() {
    let file = read(format!("q I dI\n{}\n# second\nq (1/nm) I dI\n{}", table("q i e\n"), table("Q e e\n"))).unwrap();
    assert_eq!((file.sets[1].q[0], file.sets[1].intensity[0]), (0.01, 12.5));
    assert_eq!((file.set("2").unwrap(), file.set("line 2").unwrap()), (&file.sets[1], &file.sets[0]));
    assert_eq!(file.choose(&[], true).unwrap(), [0, 1]);
    assert!(file.choose(&[], false).unwrap_err().to_string().contains("1: line 2 (5 points), 2: line 10 (5 points)"));
    assert!(file.set("line").unwrap_err().to_string().starts_with("several") && file.set("3").is_err());

    // A negative dq is a slit's length.
    let file = read(table("q i e -0.117\n").replace("0.0", "0.00") + &table("q i e r\n")).unwrap();
    assert_eq!(file.set("slit").unwrap().slit_length, Some(vec![0.117; 5]));
    assert!(file.set("pinhole").unwrap().dq.is_some());
}

#[test]
fn damaged_files_never_panic_or_lose_a_line() {
    let mut random = fastrand::Rng::with_seed(8);
    let marks: Vec<char> = "0123456789.,;\t \n\n\"#-e(/qIÅ<>".chars().collect();
    for text in spellings().iter().cycle().take(1000) {
        let mut characters: Vec<char> = text.chars().collect();
        for _ in 0..random.usize(1..5) {
            let start = random.usize(..characters.len());
            characters
                .splice(start..(start + random.usize(..3)).min(characters.len()), random.choice(marks.iter().copied()));
        }
        let text: String = characters.into_iter().collect();
        let Ok(file) =
            DataFile::from_bytes(text.as_bytes(), &ReadOptions { skip_bad_rows: true, ..Default::default() })
        else {
            continue;
        };
        assert!(
            file.sets
                .iter()
                .all(|set| !set.q.contains(&0.0) && set.q.is_sorted() && set.intensity.iter().all(|i| i.is_finite()))
        );
        let lines = text.split(['\r', '\n']).filter(|line| line.contains(char::is_alphanumeric)).count();
        let accounted = file.sets.iter().map(|set| set.q.len()).sum::<usize>() + file.skipped.len();
        assert!(text.contains("SASroot") || accounted >= lines, "{text}");
    }
}

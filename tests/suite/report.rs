//! Reports: their statistics, their ranking, their files, and users' text in them.

use quick_xml::events::Event;
use saddlestep::report::statistics::{Estimate, PowerLaw};

use crate::support::{BASE, Record, Sandbox, assert_near, number, read_csv};

const REPORT: &str = "output.report=true";

fn text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

fn ranking(sandbox: &Sandbox, folder: &str) -> Vec<Record> {
    read_csv(sandbox.path(folder).join("ranking.csv"))
}

fn column<'a>(rows: &'a [Record], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

/// Runs [`BASE`] on the pool, with more tables, into `s`.
fn study(tables: &str, overrides: &[&str]) -> (Sandbox, String) {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", format!("{BASE}\n{tables}"));
    let out =
        sandbox.ok("run study.toml --engine pool --out s", &[&[REPORT], overrides].concat()).out;
    (sandbox, out)
}

#[test]
fn intervals_and_slopes_match_scipy() {
    // scipy.stats.t.ppf(0.975, n − 1). The sample variance of 1..=n is n(n + 1)/12.
    for (n, t) in [(2, 12.706204736174694), (3, 4.302652729749462), (100, 1.9842169515864174)] {
        let mean = Estimate::mean(&Vec::from_iter((1..=n).map(f64::from))).unwrap();
        assert_near(mean.value, f64::from(n + 1) / 2.0, 1e-12);
        assert_near(mean.margin.unwrap(), t * (f64::from(n + 1) / 12.0).sqrt(), 1e-9);
    }
    assert_eq!(Estimate::mean(&[0.1]), Some(Estimate { value: 0.1, margin: None }));
    assert_eq!(Estimate::mean(&[0.1; 3]), Some(Estimate { value: 0.1, margin: Some(0.0) }));

    // scipy.stats.linregress on the logarithms.
    let points = [(2.0, 11.0), (4.0, 37.0), (8.0, 170.0), (16.0, 590.0), (32.0, 2700.0)];
    let law = PowerLaw::fit(&points).unwrap();
    assert_near(law.slope.value, 1.9873741925222046, 1e-12);
    assert_near(law.slope.margin.unwrap(), 0.13780561289729212, 1e-9);
    assert_near(law.at(1.0), 2.5922333138121725, 1e-11);
    assert_eq!(PowerLaw::fit(&points[..2]).unwrap().slope.margin, None);
    assert_eq!(PowerLaw::fit(&[(0.0, 1.0), (2.0, 1.0), (2.0, 3.0)]), None);
}

#[test]
fn a_row_is_the_mean_of_all_its_seeds_and_a_miss_costs_its_rank() {
    let sweep = "[measure]\nevery = 1\ntarget = { grad_phi_sq = 1e-8 }\n\
                 [sweep]\nseed = [1, 2, 3]\n'algorithm.eta_x' = [0.01, 0.05]";
    let (sandbox, _) = study(sweep, &["rounds=5000"]);
    let runs = read_csv(sandbox.path("s/runs.csv"));
    let fast = runs.iter().filter(|run| run["algorithm.eta_x"] == "0.05");
    let rounds: Vec<_> = fast.map(|run| number(run, "rounds")).collect();
    let mean = rounds.iter().sum::<f64>() / 3.0;
    let variance = rounds.iter().map(|rounds| (rounds - mean).powi(2)).sum::<f64>() / 2.0;
    let rows = ranking(&sandbox, "s");
    assert_eq!(
        (column(&rows, "rank"), column(&rows, "algorithm.eta_x")),
        (vec!["1", "2"], vec!["0.05", "0.01"])
    );
    assert_near(number(&rows[0], "rounds"), mean, 1e-9);
    assert_near(number(&rows[0], "rounds_ci95"), 4.302652729749462 * (variance / 3.0).sqrt(), 1e-6);

    // The faster step, with too few rounds for its slowest seed.
    let limit = rounds.iter().copied().fold(0.0, f64::max) - 1.0;
    let variants = format!(
        "[measure]\nevery = 1\ntarget = {{ grad_phi_sq = 1e-8 }}\n[sweep]\nseed = [1, 2, 3]\n\
         [[variant]]\nname = 'cut'\nrounds = {limit}\n\
         [[variant]]\nname = 'slow'\nrounds = 5000\nalgorithm = {{ kind = 'dgta', eta_x = 0.01 }}"
    );
    let (sandbox, out) = study(&variants, &[]);
    let rows = ranking(&sandbox, "s");
    assert_eq!(
        (column(&rows, "rank"), column(&rows, "variant")),
        (vec!["1", ""], vec!["slow", "cut"])
    );
    assert_eq!((&*rows[1]["status"], &*rows[1]["rounds"]), ("2 converged, 1 missed", ""));
    assert_near(number(&rows[1], "rounds_at_least"), mean - 1.0 / 3.0, 1e-9);
    assert!(out.contains("> ") && out.lines().all(|line| line.chars().count() <= 120), "{out}");
}

#[test]
fn different_targets_are_ranked_apart_and_no_target_ranks_by_the_final_measure() {
    let (sandbox, _) =
        study("[sweep]\n'measure.target.grad_phi_sq' = [1e-2, 1e-6]", &["rounds=2000"]);
    assert_eq!(column(&ranking(&sandbox, "s"), "rank"), ["1", "1"]);

    let (sandbox, _) = study("[sweep]\n'algorithm.eta_x' = [1e3, 0.001, 0.05, 0.01]", &[]);
    let rows = ranking(&sandbox, "s");
    assert_eq!(column(&rows, "algorithm.eta_x"), ["0.05", "0.01", "0.001", "1000.0"]);
    assert_eq!(column(&rows, "rank"), ["1", "2", "3", ""]);
    assert!(text(&sandbox, "s/report.html").contains("diverged by round"));
    assert!(sandbox.path("s/figures/final-grad_phi_sq-by-algorithm-eta_x.pdf").exists());
}

#[test]
fn a_study_has_one_small_offline_page_with_its_files_beside_it() {
    let sweep = "[measure]\ntarget = { grad_phi_sq = 1e-20 }\n[sweep]\nseed = [1, 2, 3]\n\
                 'network.topology' = ['ring', 'path', 'star', 'complete']\n'algorithm.batch' = [1, 2, 4, 8, 16]";
    let (sandbox, _) = study(sweep, &["rounds=400", "algorithm.kind=dsgta"]);
    let page = text(&sandbox, "s/report.html");
    assert!(page.len() < 2_000_000, "{}", page.len());
    let offline = page.replace("xmlns=\"http://www.w3.org/2000/svg\"", "");
    for outside in ["http:", "https:", "src=", "url(", "@import", "<script", "<link", "NaN"] {
        assert!(!offline.contains(outside), "{outside}");
    }
    let links: Vec<_> =
        page.split("href=\"").skip(1).map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(links.iter().all(|link| sandbox.path("s").join(link).is_file()));
    for cost in ["rounds", "gradients", "samples", "bytes", "time"] {
        assert!(sandbox.read(&format!("s/figures/grad_phi_sq-by-{cost}.pdf")).starts_with(b"%PDF"));
    }
    let run = &read_csv(sandbox.path("s/runs.csv"))[0]["folder"];
    assert!(!sandbox.path("s").join(run).join("report.html").exists());
}

#[test]
fn log_axes_reach_far_below_the_range_of_usual_ones() {
    let sandbox = Sandbox::new();
    sandbox.ok("run base.toml --out r", &[]);
    sandbox.write("r/metrics.csv", "round,grad_phi_sq\n0,1\n1,1e-16\n2,1e-32\n");
    sandbox.ok("report r", &[]);
    assert!(text(&sandbox, "r/figures/grad_phi_sq-by-rounds.svg").contains(">10⁻³⁰<"));
    assert!(!sandbox.path("r/figures/grad_phi_sq-by-bytes.svg").exists(), "an empty panel");
    sandbox.write("r/metrics.csv", "round,grad_phi_sq\n0,1\n1,one\n");
    sandbox.run("report r", &[]).expect(2, &["metrics.csv", "3", "damaged"]);
}

#[test]
fn users_names_stay_text_in_every_format() {
    let name = r#"=1+1</svg><b id="x">&|\input{a}_$%"#;
    let (sandbox, _) =
        study(&format!("[[variant]]\nname = '{name}'\n[[variant]]\nname = \"a\\u001bb\\nc\""), &[]);
    let page = text(&sandbox, "s/report.html");
    assert!(!page.contains("<b id") && !page.contains('\u{1b}'));
    assert!(page.contains("<td>=1+1&lt;/svg&gt;&lt;b id=&quot;x&quot;&gt;&amp;|"));
    let svg = text(&sandbox, "s/figures/grad_phi_sq-by-rounds.svg");
    let (mut reader, mut texts) = (quick_xml::Reader::from_str(&svg), 0);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(_) => texts += 1,
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(texts, 1 + svg.matches("<text ").count());
    assert!(quick_xml::escape::unescape(&svg).unwrap().contains(name));
    assert_eq!(ranking(&sandbox, "s")[0]["variant"], format!("'{name}"));
    assert!(text(&sandbox, "s/ranking.tex").contains(r"\&$|$\textbackslash{}input\{a\}\_\$\% "));
    assert!(text(&sandbox, "s/ranking.md").contains(r#"\<b id="x"\>\&\|\\input{a}\_\$% |"#));
}

#[test]
fn edges_carry_their_names_weights_and_traffic_and_outlive_the_graph_file() {
    let sandbox = Sandbox::new();
    sandbox.write("g.edgelist", "=hub <a>\n=hub b\n");
    sandbox.ok("run base.toml --out r", &["network={ file = 'g.edgelist' }"]);
    assert!(!sandbox.path("r/report.html").exists());
    let edges = read_csv(sandbox.path("r/edges.csv"));
    assert_eq!(column(&edges, "from_name").iter().filter(|name| **name == "'=hub").count(), 2);
    // 40 rounds of two exchanges, each of 6 numbers.
    assert_eq!(
        (column(&edges, "messages"), column(&edges, "bytes")),
        (vec!["80"; 4], vec!["3840"; 4])
    );
    edges.iter().for_each(|edge| assert_near(number(edge, "weight"), 1.0 / 3.0, 1e-15));
    std::fs::remove_file(sandbox.path("g.edgelist")).unwrap();
    sandbox.ok("report r", &[]);
    let svg = text(&sandbox, "r/figures/graph.svg");
    assert!(
        [">=hub<", ">&lt;a&gt;<", "7.68 kB over each edge"].iter().all(|part| svg.contains(part))
    );
}

#[test]
fn several_folders_are_labelled_by_their_differences_and_repeats_are_not_seeds() {
    let sandbox = Sandbox::new();
    for (folder, seed, topology) in
        [("a", 1, "ring"), ("b", 2, "ring"), ("c", 1, "star"), ("d", 1, "ring")]
    {
        let overrides = [
            &*format!("seed={seed}"),
            &format!("network.topology={topology}"),
            "algorithm.eta_x=tune",
        ];
        sandbox.ok(&format!("run base.toml --engine pool --out {folder}"), &overrides);
    }
    sandbox.ok("report a b c ./a", &[]);
    let mut rows = ranking(&sandbox, "runs/report-1");
    rows.sort_by_key(|row| row["network.topology"].clone());
    assert_eq!(
        (column(&rows, "network.topology"), column(&rows, "seeds")),
        (vec!["ring", "star"], vec!["2", "1"])
    );
    assert_eq!(
        number(&rows[1], "tuned_eta_x_min"),
        sandbox.json("c/summary.json")["tuning"]["eta_x"]
    );
    sandbox.ok("report a c --out both", &[]);
    sandbox.ok("report a d --out both", &[]);
    assert_eq!(column(&ranking(&sandbox, "both"), "folder"), ["a", "d"]);
    sandbox.run("report a d --out c", &[]).expect(2, &["other files"]);
    sandbox.run("report runs", &[]).expect(2, &["no run has ended"]);
}

#[test]
fn a_diverged_run_has_a_report_and_a_resumed_one_keeps_no_stale_one() {
    let sandbox = Sandbox::new();
    sandbox.run("run base.toml --out d", &[REPORT, "algorithm.eta_x=1e3"]).expect(3, &[]);
    assert!(text(&sandbox, "d/report.html").contains("<h2>Diverged by round"));
    for (out, sweep) in [("r", "seed=1"), ("s", "sweep.seed=[1, 2]")] {
        sandbox.ok(&format!("run base.toml --out {out}"), &[REPORT, sweep]);
        sandbox.write(&format!("{out}/figures/mine.svg"), "kept");
        sandbox.ok(&format!("run base.toml --out {out} --resume"), &["rounds=50", sweep]);
        assert!(
            ["report.html", "ranking.csv"]
                .iter()
                .all(|name| !sandbox.path(out).join(name).exists())
        );
        assert_eq!(sandbox.path(out).join("figures").read_dir().unwrap().count(), 1);
    }
}

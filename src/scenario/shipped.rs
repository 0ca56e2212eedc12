//! The scenarios that the binary carries.

/// A scenario that runs by name from any folder.
#[derive(Debug, Clone, Copy)]
pub struct Shipped {
    /// Its name.
    pub name: &'static str,
    /// Its TOML.
    pub text: &'static str,
}

impl Shipped {
    /// The first sentence of its opening comment.
    pub fn about(&self) -> String {
        let comment = self.text.lines().map_while(|line| line.strip_prefix("# "));
        let words: Vec<_> = comment.flat_map(str::split_whitespace).collect();
        let sentence = words.split_inclusive(|word| word.ends_with(['.', '?'])).next();
        sentence.unwrap_or_default().join(" ").trim_end_matches('.').into()
    }
}

macro_rules! shipped {
    ($($name:literal),* $(,)?) => {
        &[$(Shipped { name: $name, text: include_str!(concat!("../../scenarios/", $name, ".toml")) }),*]
    };
}

/// Every shipped scenario.
pub const SHIPPED: &[Shipped] = shipped![
    "quickstart",
    "quadratic",
    "minibatch",
    "topologies",
    "tracking",
    "baselines",
    "stragglers",
    "lossy-links",
    "cheaper-mixing",
    "private-rates",
    "private-robust",
    "robustness",
    "gan",
    "theory",
    "paper-figure-1a",
    "paper-figure-1b",
];

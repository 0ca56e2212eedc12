//! The scenarios that the binary carries.

/// A scenario that runs by name from any folder.
#[derive(Debug, Clone, Copy)]
pub struct Shipped {
    /// Its name.
    pub name: &'static str,
    /// Its TOML.
    pub text: &'static str,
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
    "private-rates",
    "private-robust",
    "robustness",
    "gan",
    "theory",
    "paper-figure-1a",
    "paper-figure-1b",
];

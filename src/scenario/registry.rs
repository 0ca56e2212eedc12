//! The methods and problems that scenarios can name.

use super::{AlgorithmSettings, ProblemSettings};
use crate::algorithm::{
    Dgda, Dgta, DmHsgd, Dsgta, Extra, FrankWolfe, Gda, GtDa, GtEg, GtOgda, Localization, Method,
    MirrorDescent, Nids, PushPull,
};
use crate::input::Kind;
use crate::problem::ProblemKind;
use crate::problem::auc::Auc;
use crate::problem::convex::{Erm, Lasso, Linear, Median};
use crate::problem::gan::Gan;
use crate::problem::quadratic::Quadratic;
use crate::problem::robust::Robust;

/// The methods and problems that scenarios can name. The default has the built-in ones.
pub struct Registry {
    pub(super) methods: Vec<Kind<AlgorithmSettings>>,
    pub(super) problems: Vec<Kind<ProblemSettings>>,
}

impl Default for Registry {
    fn default() -> Self {
        Self { methods: Vec::new(), problems: Vec::new() }
            .method::<Dgta>()
            .method::<Dsgta>()
            .method::<GtDa>()
            .method::<Dgda>()
            .method::<Extra>()
            .method::<Nids>()
            .method::<GtOgda>()
            .method::<GtEg>()
            .method::<DmHsgd>()
            .method::<PushPull>()
            .method::<Gda>()
            .method::<FrankWolfe>()
            .method::<MirrorDescent>()
            .method::<Localization>()
            .problem::<Quadratic>()
            .problem::<Robust>()
            .problem::<Auc>()
            .problem::<Linear>()
            .problem::<Lasso>()
            .problem::<Median>()
            .problem::<Erm>()
            .problem::<Gan>()
    }
}

impl Registry {
    /// Adds a method, in place of any of the same name.
    pub fn method<M: Method>(mut self) -> Self {
        add(
            &mut self.methods,
            Kind { name: M::NAME, about: M::ABOUT, read: AlgorithmSettings::read::<M> },
        );
        self
    }

    /// Adds a problem, in place of any of the same name.
    pub fn problem<P: ProblemKind>(mut self) -> Self {
        add(
            &mut self.problems,
            Kind { name: P::name(), about: P::about(), read: ProblemSettings::read::<P> },
        );
        self
    }

    /// The methods.
    pub fn methods(&self) -> &[Kind<AlgorithmSettings>] {
        &self.methods
    }

    /// The problems.
    pub fn problems(&self) -> &[Kind<ProblemSettings>] {
        &self.problems
    }
}

fn add<T>(kinds: &mut Vec<Kind<T>>, kind: Kind<T>) {
    kinds.retain(|old| old.name != kind.name);
    kinds.push(kind);
}

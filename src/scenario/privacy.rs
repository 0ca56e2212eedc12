//! What `[privacy]` rules out in the rest of a scenario.

use super::{Scenario, StepSize};
use crate::input::InputError;

const WAY_OUT: &str = "`privacy.reproducible = true` allows it, for simulated privacy only";

impl Scenario {
    /// Whether there is noise, secret or not.
    pub fn is_private(&self) -> bool {
        self.privacy.is_some_and(|privacy| privacy.is_on())
    }

    /// Whether the run promises privacy, so that whatever would leak is refused.
    pub fn is_guarantee(&self) -> bool {
        self.privacy.is_some_and(|privacy| privacy.is_guarantee(self.data.is_some()))
    }

    /// Refuses settings that would ignore `[privacy]` or undo it.
    pub(crate) fn check_privacy(&self) -> Result<(), InputError> {
        let method = &self.algorithm.method;
        if self.privacy.is_some() && !method.is_private() {
            let reason = format!(
                "cannot be used with \"{}\", which has no private form; \"dsgta\", \"frank-wolfe\", \
                 \"mirror-descent\" and \"localization\" have one",
                method.name()
            );
            return Err(InputError::key("privacy", reason));
        }
        if self.is_private() && self.output.y {
            return Err(InputError::key("output.y", "would write out the records under [privacy]"));
        }
        if self.is_private() && self.theory.columns {
            return Err(InputError::key("theory.columns", "do not hold for clipped gradients"));
        }
        let Some(data) = self.data.as_ref().filter(|_| self.is_guarantee()) else { return Ok(()) };
        let from_records = "would be chosen from the records, outside the budget; give a number";
        let stops = "would end the run before its plan does, at a round that can reveal records";
        let leaks = [
            ("algorithm.eta_x", self.algorithm.eta_x.fixed().is_none(), from_records),
            (
                "algorithm.eta_y",
                !matches!(self.algorithm.eta_y, StepSize::Fixed(_) | StepSize::Auto),
                from_records,
            ),
            ("measure.target", !self.measure.target.is_empty(), stops),
            ("measure.budget", !self.measure.budget.is_empty(), stops),
            (
                "data.partition",
                data.deals_by_label(),
                "lets one label move other records; use \"iid\" or \"contiguous\"",
            ),
            (
                "data.scale",
                data.scales_by_statistics(),
                "lets one record change all others; use \"unit-norm\" or a number",
            ),
            (
                "data.classes",
                data.source.infers_classes(),
                "is needed, since labels found from the records can reveal one",
            ),
        ];
        match leaks.into_iter().find(|leak| leak.1) {
            Some((key, _, why)) => Err(InputError::key(key, format!("{why}. {WAY_OUT}"))),
            None => Ok(()),
        }
    }
}

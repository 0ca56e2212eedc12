//! Takes one run of a study from its case to its summary.

use super::{Case, Study, tune};
use crate::engine::EngineKind;
use crate::input::InputError;
use crate::report::{Folder, Summary};
use crate::run::{self, Manifest, Plan, RunError, Watcher};
use crate::scenario::Scenario;

impl Study {
    pub(super) fn plan(&self, case: &Case, cores: usize) -> Result<Plan, InputError> {
        let built = self.only.lock().take();
        match built {
            Some(plan) => Ok(plan),
            None => Plan::sharing(case.scenario.clone(), &self.cache, cores),
        }
    }

    /// Makes a case ready to run in `folder`: continues what is there, and tunes if it must.
    pub(super) fn prepare(
        &self,
        case: &Case,
        folder: &Folder,
        cores: usize,
        watcher: &dyn Watcher,
    ) -> Result<Prepared, RunError> {
        let (mut plan, folder) = (self.plan(case, cores)?, folder.path());
        if let Some(manifest) = Manifest::read(folder)? {
            manifest.admit(&mut plan, folder)?;
        }
        if plan.scenario.algorithm.needs_tuning() {
            let on_pool = Scenario { engine: Some(EngineKind::Pool), ..case.scenario.clone() };
            let is_slow = case.engine == EngineKind::Threads;
            let quick = is_slow.then(|| Plan::sharing(on_pool, &self.cache, cores)).transpose()?;
            match tune(quick.as_ref().unwrap_or(&plan), watcher) {
                Ok(Some(tuning)) => plan.adopt(tuning),
                Ok(None) => return Ok(Prepared::Over(None)),
                Err(error) => {
                    let summary = run::record_failure(&plan, folder, &error)?;
                    return Ok(Prepared::Over(Some(summary.into())));
                }
            }
            Manifest::write(&plan, None, folder)?;
        }
        Ok(Prepared::Ready(plan.into()))
    }

    /// Runs one case into `folder`. `None` if it was interrupted while it was still tuning.
    pub(super) fn run(
        &self,
        case: &Case,
        folder: &Folder,
        cores: usize,
        watcher: &dyn Watcher,
    ) -> Result<Option<Summary>, RunError> {
        let summary = match self.prepare(case, folder, cores, watcher)? {
            Prepared::Ready(mut plan) => Some(run::execute(&mut plan, folder, watcher)?),
            Prepared::Over(summary) => summary.map(|summary| *summary),
        };
        watcher.ended();
        Ok(summary)
    }
}

pub(super) enum Prepared {
    Ready(Box<Plan>),
    /// Tuning failed, with this summary, or was interrupted.
    Over(Option<Box<Summary>>),
}

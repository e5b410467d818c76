//! Why a function, an input or an aspect is part of a link.

use crate::context::Context;
use crate::device::DeviceLink;
use crate::sources;
use syclink_files::Store;
use syclink_frontend::{PlanCache, Planner, Request, toolchain};
use syclink_host::{Files, HostLinker, MemberChoice, Scratch, find_inputs};
use syclink_link::Question;
use syclink_plan::Result;

/// One answer for each way in which a kernel needs the subject. Nothing is written.
pub fn explain(
    request: &Request,
    question: Question<'_>,
    context: &Context<'_>,
) -> Result<Vec<String>> {
    let scratch = Scratch::new()?;
    let store = Store::default();
    let files = Files::new(&store, &[]);
    let planner = Planner {
        scratch: &scratch,
        cache: &PlanCache::default(),
    };
    let plan = request.plan(&files, planner, context.config.device_settings())?;
    let toolchain = toolchain::describe(&plan, context.config.runtime.as_ref())?;
    let runner = context.runner(plan.max_jobs);
    let device = DeviceLink::new(&plan, &toolchain, &files, &runner, context)?;

    context.reporter.compiler_messages(&plan.messages);
    if plan.compiles() {
        sources::compile(&plan, &scratch)?;
    }
    let inputs = find_inputs(&plan, &files)?;
    if let Some(host) = HostLinker::new(&plan, &inputs, &files, &scratch)? {
        host.check_inputs()?;
    }
    device.explain(&inputs, &MemberChoice::predict(&inputs)?, question)
}

//! `syclink why`: shows the path from a kernel to a function, to an input, or to what needs an
//! aspect.

use crate::settings::Settings;
use crate::{printer, session};
use std::ffi::OsString;
use syclink_frontend::Request;
use syclink_pipeline::Outcome;
use syclink_plan::{Error, Result};

pub fn run(subject: &str, command: Vec<OsString>, settings: &Settings) -> Result<()> {
    let result = session::run(settings, |context| {
        let request = Request::of_command(command[0].as_ref(), &command[1..])?;
        let answers = syclink_pipeline::explain(&request, subject, context)?;
        if answers.is_empty() {
            return Err(Error::file(
                subject,
                "no kernel needs a function, an input or an aspect of this name",
            ));
        }
        printer::print(&(answers.join("\n\n") + "\n"))?;
        Ok(Outcome::default())
    });
    result.map(drop).map_err(Error::without_stock_link)
}

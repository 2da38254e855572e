//! The handlers of `SIGINT` and `SIGTERM`.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gantry_diagnostics::diagnostic::Error;
use gantry_engine::exec::Interrupt;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

/// Installs the handlers for the lifetime of the process, and returns the interrupt that they raise.
pub fn install_handlers() -> io::Result<Interrupt> {
    let is_raised = Arc::new(AtomicBool::new(false));
    let exits_immediately = Arc::new(AtomicBool::new(true));
    let exit_status = Error::Interrupted.get_exit_status().into();
    for signal in [SIGINT, SIGTERM] {
        flag::register_conditional_shutdown(signal, exit_status, exits_immediately.clone())?;
        flag::register(signal, is_raised.clone())?;
    }
    Ok(Interrupt::from_flags(is_raised, exits_immediately))
}

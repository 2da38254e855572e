//! Handles `SIGINT` and `SIGTERM`: the process exits immediately unless it must first stop its
//! children.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// The default value is never raised. It is for a host program that handles signals itself.
#[derive(Clone, Debug, Default)]
pub struct Interrupt {
    is_raised: Arc<AtomicBool>,
    exits_immediately: Arc<AtomicBool>,
    deferral_count: Arc<Mutex<isize>>,
}

/// While this guard exists, a signal only raises the interrupt flag.
pub struct DeferralGuard(Interrupt);

impl Interrupt {
    /// A signal handler must exit if `exits_immediately` is set, and must set `is_raised`
    /// otherwise.
    pub fn from_flags(is_raised: Arc<AtomicBool>, exits_immediately: Arc<AtomicBool>) -> Interrupt {
        Interrupt { is_raised, exits_immediately, ..Interrupt::default() }
    }

    pub fn defer(&self) -> DeferralGuard {
        self.adjust_deferral_count(1);
        DeferralGuard(self.clone())
    }

    /// A counter is needed because several threads own guards and drop them in any order.
    fn adjust_deferral_count(&self, delta: isize) {
        let mut count = self.deferral_count.lock().unwrap_or_else(PoisonError::into_inner);
        *count += delta;
        self.exits_immediately.store(*count == 0, Ordering::SeqCst);
    }

    pub fn is_raised(&self) -> bool {
        self.is_raised.load(Ordering::SeqCst)
    }
}

impl Drop for DeferralGuard {
    fn drop(&mut self) {
        self.0.adjust_deferral_count(-1);
    }
}

impl gantry_base::process::Signals for Interrupt {
    fn defer_termination(&self) -> Box<dyn Send + Sync> {
        Box::new(self.defer())
    }

    fn is_interrupted(&self) -> bool {
        self.is_raised()
    }
}

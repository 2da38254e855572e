//! Replaces the progress bar without the `cli` feature. Cargo captures a build script's output.

#[derive(Default)]
pub struct Progress {}

impl Progress {
    pub fn show_probe(&mut self, _purpose: &str) {}

    pub fn end_probes(&mut self) {}

    pub fn set_position(&mut self, _done: usize, _total: usize) {}

    pub fn start_step(&mut self, _description: &str) {}

    pub fn finish_step(&mut self, _action: &str, _subject: &str) {}

    pub fn print_above<T>(&self, print: impl FnOnce() -> T) -> T {
        print()
    }
}

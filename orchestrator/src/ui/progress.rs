//! The progress bar on the last line of the terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

#[derive(Default)]
pub struct Progress {
    bar: Option<ProgressBar>,
    /// The description of each running step, oldest first.
    running_steps: Vec<String>,
}

impl Progress {
    /// Shows `purpose` in a bar without a length, because the number of probe runs is unknown.
    pub fn show_probe(&mut self, purpose: &str) {
        let bar = self.bar.get_or_insert_with(|| create_bar("     Probing {wide_msg}"));
        if bar.length().is_none() {
            bar.set_message(purpose.lines().next().unwrap_or_default().to_owned());
        }
    }

    pub fn end_probes(&mut self) {
        if self.bar.as_ref().is_some_and(|bar| bar.length().is_none()) {
            self.clear();
        }
    }

    pub fn set_position(&mut self, done: usize, total: usize) {
        self.end_probes();
        if done >= total {
            return self.clear();
        }
        let bar = self.bar.get_or_insert_with(|| {
            let bar = create_bar("    Building [{bar:24}] {pos}/{len} {wide_msg}");
            bar.set_length(total as u64);
            // Redraws are rate-limited, so without a tick the update before a long step is not
            // drawn.
            bar.enable_steady_tick(Duration::from_millis(200));
            bar
        });
        bar.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
    }

    pub fn start_step(&mut self, description: &str) {
        self.running_steps.push(description.to_owned());
        self.show_running_steps();
    }

    pub fn finish_step(&mut self, action: &str, subject: &str) {
        self.running_steps
            .retain(|description| description.split_once(' ') != Some((action, subject)));
        self.show_running_steps();
    }

    pub fn print_above<T>(&self, print: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    fn show_running_steps(&self) {
        let subjects =
            self.running_steps.iter().map(|description| match description.split_once(' ') {
                Some((_, subject)) => subject,
                None => description.as_str(),
            });
        if let Some(bar) = &self.bar {
            bar.set_message(subjects.collect::<Vec<_>>().join(", "));
        }
    }

    fn clear(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
        self.running_steps.clear();
    }
}

fn create_bar(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::no_length().with_style(style.progress_chars("=> "))
}

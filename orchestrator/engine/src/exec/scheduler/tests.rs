//! Tests the order, limits and termination of a build.

use std::sync::atomic::Ordering;
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use gantry_base::lock;
use gantry_diagnostics::diagnostic::Error;
use gantry_diagnostics::event::StepOutcome;

use super::{DependencyTracker, StepExecutor, StepQueue};
use crate::exec::BuildStats;
use crate::exec::fake::FakeProject;
use crate::graph::Pool;

/// Returns a project with a source file for successful steps and one for failing steps.
fn create_project() -> FakeProject {
    FakeProject::new(&[("valid.c", "valid"), ("invalid.c", "#error")])
}

/// Starts as many steps as the limits allow, completes them all, and repeats. Returns the names in
/// each batch. Uses the queue without threads, so that a missing limit fails deterministically.
fn list_concurrent_batches(project: &FakeProject) -> Vec<Vec<String>> {
    project.with_checker(|checker, directory, order| {
        let executor = StepExecutor::new(checker, &project.runner, directory, order).unwrap();
        let mut tracker = DependencyTracker::new(checker, order, order.sorted());
        let initial_steps = tracker.list_initial_steps(order.sorted());
        let dirty_steps = tracker.skip_fresh_steps(initial_steps).unwrap();
        let mut queue = StepQueue::new(tracker, &executor, vec![0; order.sorted().len()]);
        queue.add_dirty_steps(dirty_steps);
        let mut batches = Vec::new();
        loop {
            let batch: Vec<_> = std::iter::from_fn(|| queue.take_ready_step()).collect();
            if batch.is_empty() {
                return batches;
            }
            let mut names = Vec::new();
            for (id, _) in batch {
                names.push(project.graph.get_step(id).owner.name.clone());
                queue.complete_step(id, Ok(StepOutcome::Ran)).unwrap();
            }
            batches.push(names);
        }
    })
}

#[test]
fn step_waits_for_all_of_its_dependencies() {
    let mut project = create_project();
    project.job_count = 4;
    project.add_step("app", &["build/left", "build/right"]);
    project.add_step("left", &["build/base"]);
    project.add_step("right", &["build/middle"]);
    project.add_step("middle", &["build/base"]);
    project.add_step("base", &["valid.c"]);
    let expected = [&["base"][..], &["left", "middle"], &["right"], &["app"]];
    assert_eq!(list_concurrent_batches(&project), expected);
    assert_eq!(
        project.try_build().unwrap(),
        BuildStats { fresh_count: 0, restored_count: 0, run_count: 5 }
    );
    project.assert_output("app", "validvalid");
    assert_eq!(
        project.try_build().unwrap(),
        BuildStats { fresh_count: 5, restored_count: 0, run_count: 0 }
    );
}

#[test]
fn order_only_input_orders_but_does_not_dirty() {
    let mut project = FakeProject::new(&[("main.c", "main"), ("config.in", "1")]);
    let header = project.graph.intern_build_path("config.h");
    project.add_step_with("main.o", &["main.c"], |step| step.order_only_inputs = vec![header]);
    project.add_step("config.h", &["config.in"]);
    project.build();
    assert_eq!(project.get_started_steps(), ["config.h", "main.o"]);
    project.file_system.write_file("config.in", "2");
    assert_eq!(project.build(), ["config.h: `config.in` changed"]);
}

#[test]
fn job_limit_is_not_exceeded() {
    let mut project = create_project();
    project.job_count = 2;
    for name in ["a", "b", "c", "d", "e"] {
        project.add_step(name, &["valid.c"]);
    }
    assert_eq!(list_concurrent_batches(&project), [&["a", "b"][..], &["c", "d"], &["e"]]);
}

#[test]
fn links_count_against_both_limits() {
    let mut project = create_project();
    (project.job_count, project.link_job_count) = (3, 2);
    for name in ["link1", "link2", "link3"] {
        project.add_step_with(name, &["valid.c"], |step| step.pool = Pool::Link);
    }
    for name in ["a", "b"] {
        project.add_step(name, &["valid.c"]);
    }
    assert_eq!(list_concurrent_batches(&project), [&["link1", "link2", "a"][..], &["link3", "b"]]);
}

#[test]
fn idle_workers_wake_for_unblocked_steps() {
    let mut project = create_project();
    project.job_count = 3;
    project.add_step("base", &["valid.c"]);
    for name in ["a", "b", "c"] {
        project.add_step(name, &["build/base"]);
    }
    // A barrier with a timeout, which elapses only if the three steps are not concurrent.
    let (running_count, count_changed) = (Mutex::new(0), Condvar::new());
    project.runner.after_read = Some(Box::new(move |name, _| {
        if name != "base" {
            let mut count = lock(&running_count);
            *count += 1;
            count_changed.notify_all();
            let timeout = Duration::from_secs(30);
            let result = count_changed.wait_timeout_while(count, timeout, |count| *count < 3);
            assert!(!result.unwrap().1.timed_out());
        }
    }));
    assert_eq!(project.build().len(), 4);
}

#[test]
fn longest_path_starts_first() {
    let mut project = create_project();
    project.add_step("leaf", &["valid.c"]);
    project.add_step("first", &["valid.c"]);
    project.add_step("second", &["build/first"]);
    project.add_step("third", &["build/second"]);
    project.build();
    assert_eq!(project.get_started_steps(), ["first", "second", "leaf", "third"]);
}

fn create_failing_project() -> FakeProject {
    let mut project = create_project();
    project.add_step("failing", &["invalid.c"]);
    project.add_step("dependent", &["build/failing"]);
    project.add_step("independent", &["valid.c"]);
    project.add_step("also_failing", &["invalid.c"]);
    project
}

#[test]
fn failure_stops_the_build() {
    let project = create_failing_project();
    assert!(matches!(project.try_build(), Err(Error::Failed(errors)) if errors.len() == 1));
    assert_eq!(project.get_started_steps(), ["failing"]);
}

#[test]
fn failure_with_keep_going_skips_only_dependents() {
    let mut project = create_failing_project();
    project.keep_going = true;
    assert!(matches!(project.try_build(), Err(Error::Failed(errors)) if errors.len() == 2));
    assert_eq!(project.get_started_steps(), ["failing", "independent", "also_failing"]);
    project.file_system.write_file("invalid.c", "fixed");
    project.build();
    assert_eq!(project.get_started_steps(), ["failing", "dependent", "also_failing"]);
}

#[test]
fn interrupt_starts_no_further_step_and_keeps_finished_results() {
    let mut project = create_project();
    project.keep_going = true;
    for name in ["a", "b", "c"] {
        project.add_step(name, &["valid.c"]);
    }
    let interrupt_flag = project.interrupt_flag.clone();
    project.runner.after_read =
        Some(Box::new(move |name, _| interrupt_flag.store(name == "b", Ordering::SeqCst)));
    assert!(matches!(project.try_build(), Err(Error::Interrupted)));
    assert_eq!(project.get_started_steps(), ["a", "b"]);
    project.interrupt_flag.store(false, Ordering::SeqCst);
    assert_eq!(project.build(), ["c: it has not been built"]);
}

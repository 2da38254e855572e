//! Probes against real compilers.

mod batching_compiles;
mod batching_flags;
mod batching_headers;
mod batching_links;
mod build_script;
mod cache;
mod cross;
mod fixture;
mod kinds;
mod property;
mod templates;
mod tools;

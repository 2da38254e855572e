//! Raw bindings to the `chunk` library.
#![allow(non_camel_case_types)]

include!(env!("GANTRY_CHUNK_BINDINGS"));

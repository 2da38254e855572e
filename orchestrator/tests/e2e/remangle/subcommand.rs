//! `gantry remangle`, in a directory with no manifest.

use std::fs;

use gantry_remangle::read_identity;

use super::{list_exports, read_bytes};
use crate::support::Project;

const OVERLOADS: &str =
    "define i64 @_Z1fl(i64 %0) { ret i64 64 }\ndefine i32 @_Z1fi(i32 %0) { ret i32 32 }\n";

/// Creates a directory that contains `source` assembled as `lib.bc`.
fn assemble_library(source: &str) -> Project {
    let project = Project::new_in_directory("a $directory", "");
    fs::remove_file(project.root.join("Gantry.toml")).unwrap();
    project.write_file("lib.ll", source).run_command("llvm-as-22 lib.ll").assert_success();
    project
}

fn format_exports(project: &Project, path: &str) -> String {
    Vec::from_iter(list_exports(project, path)).join(" ")
}

fn list_directory(project: &Project, directory: &str) -> String {
    project
        .run_command(&format!("LC_ALL=C ls -A '{directory}'"))
        .assert_success()
        .stdout
        .replace('\n', " ")
}

#[test]
fn all_variants_are_written_to_a_directory_with_either_naming_scheme() {
    let project = assemble_library(OVERLOADS);
    project
        .run_gantry("PATH=/nowhere remangle lib.bc --variant all -o 'new/a b'")
        .assert_success()
        .assert_transcript("");
    assert_eq!(
        list_directory(&project, "new/a b"),
        "remangled-l32-signed_char.lib.bc remangled-l32-unsigned_char.lib.bc \
         remangled-l64-signed_char.lib.bc remangled-l64-unsigned_char.lib.bc "
    );
    project
        .run_gantry("remangle lib.bc --variant all --file-names suffixed -o out")
        .assert_success();
    assert_eq!(
        list_directory(&project, "out"),
        "lib.l32.signed_char.bc lib.l32.unsigned_char.bc lib.l64.signed_char.bc lib.l64.unsigned_char.bc "
    );
    project
        .run_gantry("-C out remangle ../lib.bc --variant l32-signed_char -o one.bc")
        .assert_success();
    assert_eq!(
        read_bytes(&project, "out/one.bc"),
        read_bytes(&project, "out/lib.l32.signed_char.bc")
    );
    assert_eq!(format_exports(&project, "out/one.bc"), "_Z1fi _Z1fl _Z1fx");
}

#[test]
fn invalid_input_is_rejected_and_existing_output_is_kept() {
    let project = assemble_library(OVERLOADS);
    project
        .write_file("truncated.bc", &read_bytes(&project, "lib.bc")[..200])
        .write_file("out.bc", "existing");
    let run_remangle =
        |input: &str| project.run_gantry(&format!("remangle {input} -o out.bc")).assert_rejected();
    run_remangle("truncated.bc --variant l64-signed_char").assert_transcript(
        "error: `truncated.bc` is corrupt bitcode: the file is truncated\nhint: build or copy the file again\n",
    );
    run_remangle("lib.ll --variant l64-signed_char")
        .assert_output_contains("`lib.ll` is not LLVM bitcode")
        .assert_output_contains("llvm-as");
    run_remangle("none.bc --variant l64-signed_char")
        .assert_output_contains("cannot read `none.bc`");
    run_remangle("lib.bc --variant l64")
        .assert_output_contains("unknown variant `l64`")
        .assert_output_contains("`l32-unsigned_char`");
    run_remangle("lib.bc --variant all").assert_output_contains("`out.bc` is not a directory");
    assert_eq!(project.read_file("out.bc"), "existing");
    project
        .run_gantry("remangle lib.bc --variant l64-signed_char -o .")
        .assert_rejected()
        .assert_output_contains("is a directory");
    let overwrite_output =
        project.run_gantry("remangle lib.bc --variant l64-signed_char -o ./lib.bc");
    overwrite_output.assert_rejected().assert_output_contains("would replace its input");
}

/// Flips the bit near the start of `lib.bc` that makes its producer string start with `prefix`.
fn patch_producer(project: &Project, prefix: &str) {
    let candidates = (0..32 * 8).map(|bit| {
        let mut bitcode = read_bytes(project, "lib.bc");
        bitcode[bit / 8] ^= 1 << (bit % 8);
        bitcode
    });
    let mut matching_candidates = candidates.filter(|bitcode| {
        read_identity("", bitcode).is_ok_and(|identity| identity.producer.starts_with(prefix))
    });
    project.write_file("lib.bc", matching_candidates.next().unwrap());
}

#[test]
fn unknown_producer_uses_the_text_backend_or_is_rejected() {
    let project = assemble_library(OVERLOADS);
    patch_producer(&project, "KLVM");
    let arguments = "remangle lib.bc --variant l64-signed_char -o out.bc";
    project
        .run_gantry(&format!("PATH=/nowhere {arguments}"))
        .assert_rejected()
        .assert_output_contains("its producer is `KLVM22.");
    project.run_gantry(arguments).assert_success();
    assert_eq!(format_exports(&project, "out.bc"), "_Z1fi _Z1fl _Z1fx");
}

#[test]
fn text_backend_never_writes_bitcode_too_new_for_the_producer() {
    let project = assemble_library(OVERLOADS);
    patch_producer(&project, "LLVM20");
    let output =
        project.run_gantry("PATH=/usr/lib/llvm-22/bin remangle lib.bc --variant all -o out");
    output.assert_rejected().assert_output_contains("`llvm-as` of LLVM 20");
}

#[test]
fn metadata_in_an_operand_bundle_uses_the_text_backend() {
    let project = assemble_library(
        "declare void @g()\n\
         define void @_Z1fl(i64 %0) { call void @g() [ \"tag\"(metadata !\"note\") ]\n ret void }\n",
    );
    let arguments = "remangle lib.bc --variant l64-signed_char -o out.bc";
    project
        .run_gantry(&format!("PATH=/nowhere {arguments}"))
        .assert_rejected()
        .assert_output_contains("(code 55)");
    project.run_gantry(arguments).assert_success();
    let text = project.run_command("llvm-dis-22 out.bc -o -").assert_success().stdout;
    assert_eq!(text.matches("\"tag\"(metadata !\"note\")").count(), 2);

    for tool in ["llvm-dis", "llvm-as"] {
        let wrapper =
            format!("[ -z \"$GANTRY_REMOTE_HEADERS\" ] && exec /usr/bin/{tool}-22 \"$@\"");
        project.write_script(&format!("wrappers/{tool}"), &wrapper);
    }
    let variables = format!("'PATH={}/wrappers' GANTRY_REMOTE_HEADERS=x-key:s3cret", project.root);
    project.run_gantry(&format!("{variables} {arguments}")).assert_success();
}

#[test]
fn declaration_of_the_portable_name_is_merged_with_the_renamed_definition() {
    let project = assemble_library(&format!(
        "{OVERLOADS} declare i64 @_Z1fx(i64)\n\
         define i64 @main() {{ %a = call i64 @_Z1fx(i64 0)\n ret i64 %a }}\n"
    ));
    project.run_gantry("remangle lib.bc --variant l32-signed_char -o out.bc").assert_success();
    project.run_command("lli-22 out.bc").assert_exit_code(64);
}

#[test]
fn function_with_address_taken_labels_is_not_cloned() {
    let project = assemble_library(
        "@label = global ptr blockaddress(@_Z1fl, %next)\n\
         define void @_Z1fl(i64 %0) { br label %next\nnext:\n ret void }\n",
    );
    project
        .run_gantry("remangle lib.bc --variant all -o out")
        .assert_rejected()
        .assert_output_contains("`_Z1fl` must be cloned");
    assert!(!project.root.join("out").exists());
}

#[test]
fn a_name_outside_the_grammar_is_kept_with_a_warning() {
    let project = assemble_library("define void @_Z1fIlEDTfp_ET_(i64 %0) { ret void }\n");
    let output =
        project.run_gantry("remangle lib.bc --variant l32-signed_char -o out.bc").assert_success();
    output
        .assert_output_contains("warning: ")
        .assert_output_contains("cannot parse the mangled name `_Z1fIlEDTfp_ET_`");
    assert_eq!(format_exports(&project, "out.bc"), "_Z1fIlEDTfp_ET_");
}

#[test]
fn multi_module_file_is_rejected() {
    let project = assemble_library(OVERLOADS);
    project.run_command("llvm-cat-22 -b lib.bc lib.bc -o two.bc").assert_success();
    project
        .run_gantry("remangle two.bc --variant all -o out")
        .assert_rejected()
        .assert_output_contains("several modules");
}

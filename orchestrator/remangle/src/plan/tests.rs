use std::collections::BTreeMap;

use super::*;

/// Parses a symbol name with an optional `declare `, `static ` or `variable ` prefix. Without one
/// it is a definition.
fn parse_symbol_spec(spec: &str) -> Symbol<'_> {
    let (keyword, name) = spec.split_once(' ').unwrap_or(("", spec));
    let kind = match keyword {
        "declare" => SymbolKind::Declaration,
        "variable" => SymbolKind::Variable,
        _ => SymbolKind::Definition,
    };
    Symbol {
        name: name.as_bytes().into(),
        kind,
        is_local: keyword == "static",
        has_block_address: false,
    }
}

fn create_plan(triple: &str, specs: &[&str], variant: &str) -> Result<Plan> {
    let symbols: Vec<_> = specs.iter().map(|spec| parse_symbol_spec(spec)).collect();
    Plan::new(
        &symbols,
        &ModuleInfo { triple, has_opencl_metadata: false },
        &[variant.parse().unwrap()],
    )
}

/// Formats each output name with the input symbol whose body it has.
fn format_plan_for_triple(triple: &str, specs: &[&str], variant: &str) -> String {
    let plan = create_plan(triple, specs, variant).unwrap();
    let mut names = BTreeMap::new();
    for (spec, action) in specs.iter().zip(&plan.actions) {
        let name = match action {
            SymbolAction::Keep => parse_symbol_spec(spec).to_name_string().into_owned(),
            SymbolAction::Rename(name) => name.clone(),
            SymbolAction::Merge(_) => continue,
        };
        assert_eq!(names.insert(name, *spec), None);
    }
    for clone in &plan.clones[0] {
        assert_eq!(names.insert(clone.name.clone(), specs[clone.source]), None);
    }
    let lines: Vec<_> = names.iter().map(|(name, body)| format!("{name}={body}")).collect();
    lines.join(" ").replace("_Z1f", "")
}

fn format_plan(specs: &[&str], variant: &str) -> String {
    format_plan_for_triple("nvptx64", specs, variant)
}

#[test]
fn each_variant_resolves_long_and_char_for_its_host() {
    let library = ["_Z1fc", "_Z1fh", "_Z1fi", "_Z1fl"];
    assert_eq!(format_plan(&library, "l64-signed_char"), "a=c c=c h=h i=i l=l x=l");
    assert_eq!(format_plan(&library, "l32-unsigned_char"), "a=c c=h h=h i=i l=i x=l");
}

#[test]
fn host_name_without_a_matching_overload_is_omitted() {
    assert_eq!(format_plan(&["_Z1fc", "_Z1fl"], "l32-unsigned_char"), "a=c x=l");
    assert_eq!(format_plan(&["declare _Z1fi", "_Z1fl"], "l32-signed_char"), "i=declare i x=l");
}

#[test]
fn half_with_long_does_not_depend_on_function_order() {
    for library in [["_Z1fDhm", "_Z1fDhj"], ["_Z1fDhj", "_Z1fDhm"]] {
        assert_eq!(format_plan(&library, "l32-signed_char"), "DF16_j=Dhj DF16_m=Dhj DF16_y=Dhm");
    }
}

#[test]
fn plain_char_can_be_called_with_a_64_bit_size_on_windows() {
    assert_eq!(format_plan(&["_Z1fmPc"], "l32-signed_char"), "yPa=mPc yPc=mPc");
}

#[test]
fn order_of_colliding_symbols_does_not_change_the_plan() {
    let mut library = [
        "_Z1fcl",
        "_Z1fal",
        "_Z1fcx",
        "declare _Z1fax",
        "_Z1fhi",
        "_Z1fai",
        "_Z1fhl",
        "_Z1fl",
        "_Z1fx",
        "static _Z1fy",
        "_Z1fm",
        "static _Z1fl.shadowed",
        "declare _Z1fc",
        "declare _Z1fa",
    ];
    let mut rng = fastrand::Rng::with_seed(6);
    for variant in Variant::ALL.map(|variant| variant.to_string()) {
        let expected = format_plan(&library, &variant);
        for _ in 0..50 {
            rng.shuffle(&mut library);
            assert_eq!(format_plan(&library, &variant), expected);
        }
    }
}

#[test]
fn a_function_that_has_the_portable_name_keeps_it() {
    assert_eq!(format_plan(&["_Z1fl", "_Z1fx"], "l64-signed_char"), "l=x l.shadowed=l x=x");
    assert_eq!(format_plan(&["_Z1fl", "declare _Z1fx"], "l32-signed_char"), "x=l");
}

#[test]
fn only_externally_callable_functions_are_renamed() {
    let library = ["static _Z1fl", "variable _Z1fm", "calm", "declare _Z7__clc_fl", "_Z1fc.1"];
    let plan = create_plan("nvptx64", &library, "l64-signed_char").unwrap();
    assert!(
        plan.actions.iter().all(|action| *action == SymbolAction::Keep)
            && plan.unparsed_names.is_empty()
    );
}

#[test]
fn name_collision_with_a_variable_is_rejected() {
    let result = create_plan("nvptx64", &["_Z1fl", "variable _Z1fx"], "l64-signed_char");
    assert!(matches!(result, Err(ModuleError::Unrepresentable(_))));
}

#[test]
fn one_opencl_only_name_selects_the_dialect_for_ambiguous_names() {
    let ambiguous = "declare _Z1fPfDv2_jDv2_iS1_";
    assert!(format_plan(&[ambiguous], "l64-signed_char").starts_with("PfDv2_jDv2_iS1_="));
    assert!(
        format_plan(&[ambiguous, "_Z1gPdS0_"], "l64-signed_char").starts_with("PfDv2_jDv2_iS0_=")
    );
}

#[test]
fn spir_generic_and_private_pointers_swap_manglings() {
    let library = ["_Z1fPU3AS4f", "_Z1fPf"];
    assert_eq!(
        format_plan_for_triple("spir64", &library, "l64-signed_char"),
        "PU3AS0f=Pf Pf=PU3AS4f"
    );
}

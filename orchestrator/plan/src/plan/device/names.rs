//! The `device.*` names that the keys of a bitcode target can test and interpolate.

use gantry_config::manifest::targets::{Bitcode, DEVICE_PREFIX};
use gantry_config::manifest::{FromToml, Scope, Value};
use gantry_diagnostics::diagnostic::Result;

use crate::device::{DataModel, DeviceUnit, Llvm, Vendor, parse_generation};

const VENDOR: &str = "device.vendor";
const NAMES: [&str; 7] = [
    VENDOR,
    "device.triple",
    "device.arch",
    "device.sm",
    "device.llvm",
    // Only `require` can use the next two names, because they depend on the flags.
    "device.long-width",
    "device.char-signed",
];

/// The values of a prefix of [`NAMES`].
#[derive(Clone, Debug, Default)]
pub struct DeviceScope(Vec<Value>);

impl DeviceScope {
    pub fn new(unit: &DeviceUnit, llvm: &Llvm, model: Option<DataModel>) -> DeviceScope {
        let arch = unit.arch.as_deref();
        let sm = arch.filter(|_| unit.vendor() == Vendor::Nvidia).and_then(parse_generation);
        let mut values = vec![
            unit.vendor().as_str().into(),
            unit.triple.name.as_str().into(),
            arch.unwrap_or("").into(),
            Value::Integer(sm.unwrap_or(0).into()),
            llvm.version.as_str().into(),
        ];
        if let Some(model) = model {
            values
                .extend([Value::Integer(model.long_width.into()), Value::Bool(model.char_signed)]);
        }
        DeviceScope(values)
    }
}

impl Scope for DeviceScope {
    fn lookup(&self, name: &str) -> Option<Value> {
        self.0.get(NAMES.iter().position(|candidate| *candidate == name)?).cloned()
    }

    fn list_names(&self) -> Vec<String> {
        NAMES[..self.0.len()].iter().map(|name| name.to_string()).collect()
    }

    fn get_choices(&self, name: &str) -> Option<Vec<String>> {
        (name == VENDOR).then(|| Vendor::ALL.map(|vendor| vendor.as_str().to_owned()).into())
    }
}

/// Rejects an undefined `device.*` name, even if this build would not evaluate it.
pub fn check_references(table: &Bitcode) -> Result<()> {
    let full_scope = DeviceScope(vec![Value::Undefined; NAMES.len()]);
    let mut references = Vec::new();
    table.collect_references(&mut references);
    references.retain(|reference| reference.name.starts_with(DEVICE_PREFIX));
    references.iter().try_for_each(|reference| full_scope.check_reference(reference))
}

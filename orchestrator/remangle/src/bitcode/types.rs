//! The parts of the type table that are needed to count values and to find metadata arguments.

use crate::error::{ModuleError, Result};

enum Type {
    Void,
    Metadata,
    Function(FunctionType),
    Other,
}

pub struct FunctionType {
    pub returns_value: bool,
    pub parameter_count: usize,
    /// The indices of the parameters of type `metadata`, in ascending order.
    pub metadata_parameters: Vec<usize>,
}

#[derive(Default)]
pub struct Types(Vec<Type>);

impl Types {
    pub fn add_record(&mut self, code: u64, operands: &[u64]) -> Result<()> {
        const COUNT: u64 = 1;
        const VOID: u64 = 2;
        const OLD_FUNCTION: u64 = 9;
        const METADATA: u64 = 16;
        const STRUCT_NAME: u64 = 19;
        const FUNCTION: u64 = 21;
        const LAST_KNOWN: u64 = 26;
        let parsed_type = match (code, operands) {
            (COUNT | STRUCT_NAME, _) => return Ok(()),
            (VOID, _) => Type::Void,
            (METADATA, _) => Type::Metadata,
            (FUNCTION, [_is_variadic, return_type, parameters @ ..]) => {
                Type::Function(FunctionType {
                    returns_value: !matches!(self.get_type(*return_type), Some(Type::Void)),
                    parameter_count: parameters.len(),
                    metadata_parameters: (0..parameters.len())
                        .filter(|&index| {
                            matches!(self.get_type(parameters[index]), Some(Type::Metadata))
                        })
                        .collect(),
                })
            }
            (0 | OLD_FUNCTION | FUNCTION, _) => {
                return Err(ModuleError::unsupported_record("type", code));
            }
            (..=LAST_KNOWN, _) => Type::Other,
            _ => return Err(ModuleError::unsupported_record("type", code)),
        };
        self.0.push(parsed_type);
        Ok(())
    }

    fn get_type(&self, id: u64) -> Option<&Type> {
        self.0.get(usize::try_from(id).ok()?)
    }

    pub fn get_function_type(&self, id: u64) -> Result<&FunctionType> {
        match self.get_type(id) {
            Some(Type::Function(function)) => Ok(function),
            _ => Err(ModuleError::Corrupt("a function or call does not have a function type")),
        }
    }
}

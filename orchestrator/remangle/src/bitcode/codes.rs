//! The block IDs and record codes that the scan recognises, from `LLVMBitCodes.h`.

pub const MAGIC: [u8; 4] = *b"BC\xC0\xDE";

pub mod block {
    pub const INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTES: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const VALUE_NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const USE_LISTS: u64 = 18;
    pub const THIN_SUMMARY: u64 = 20;
    pub const BUNDLE_TAGS: u64 = 21;
    pub const METADATA_KINDS: u64 = 22;
    pub const STRINGS: u64 = 23;
    pub const FULL_SUMMARY: u64 = 24;
    pub const LINKER_SYMBOLS: u64 = 25;
    pub const SYNC_SCOPES: u64 = 26;
}

/// The record code of the producer string in an identification block, and of the blob in a string
/// table.
pub const TEXT: u64 = 1;

pub mod module {
    pub const VERSION: u64 = 1;
    pub const TRIPLE: u64 = 2;
    pub const DATA_LAYOUT: u64 = 3;
    pub const ASSEMBLY: u64 = 4;
    pub const SECTION_NAME: u64 = 5;
    pub const VARIABLE: u64 = 7;
    pub const FUNCTION: u64 = 8;
    pub const COLLECTOR_NAME: u64 = 11;
    pub const COMDAT: u64 = 12;
    pub const VALUE_NAMES_OFFSET: u64 = 13;
    pub const ALIAS: u64 = 14;
    pub const SOURCE_FILE: u64 = 16;
    pub const HASH: u64 = 17;
    pub const IFUNC: u64 = 18;
}

/// Operand indices in the record of a global value or comdat.
pub mod field {
    pub const NAME_OFFSET: usize = 0;
    pub const NAME_LENGTH: usize = 1;
    pub const TYPE: usize = 2;
    pub const IS_DECLARATION: usize = 4;
    pub const INITIALISER: usize = 4;
    pub const ALIASEE: usize = 4;
    pub const LINKAGE: usize = 5;
    pub const PROLOGUE: usize = 12;
    pub const COMDAT: usize = 14;
    pub const PREFIX: usize = 15;
    pub const PERSONALITY: usize = 16;
}

pub mod constant {
    pub const SET_TYPE: u64 = 1;
    pub const NULL: u64 = 2;
    pub const UNDEF: u64 = 3;
    pub const INTEGER: u64 = 4;
    pub const WIDE_INTEGER: u64 = 5;
    pub const FLOAT: u64 = 6;
    pub const AGGREGATE: u64 = 7;
    pub const STRING: u64 = 8;
    pub const C_STRING: u64 = 9;
    pub const BINARY: u64 = 10;
    pub const CAST: u64 = 11;
    pub const GEP_OLD: u64 = 12;
    pub const SELECT: u64 = 13;
    pub const EXTRACT_ELEMENT: u64 = 14;
    pub const INSERT_ELEMENT: u64 = 15;
    pub const SHUFFLE: u64 = 16;
    pub const COMPARE: u64 = 17;
    pub const SHUFFLE_RESIZING: u64 = 19;
    pub const GEP_INBOUNDS: u64 = 20;
    pub const BLOCK_ADDRESS: u64 = 21;
    pub const DATA: u64 = 22;
    pub const GEP_INRANGE_INDEX: u64 = 24;
    pub const UNARY: u64 = 25;
    pub const POISON: u64 = 26;
    pub const DSO_LOCAL_EQUIVALENT: u64 = 27;
    pub const NO_CFI: u64 = 29;
    pub const INLINE_ASSEMBLY: u64 = 30;
    pub const GEP_INRANGE: u64 = 31;
    pub const GEP: u64 = 32;
}

pub mod metadata {
    pub const VALUE: u64 = 2;
    pub const TUPLE: u64 = 3;
    pub const NAME: u64 = 4;
    pub const DISTINCT_TUPLE: u64 = 5;
    pub const LOCATION: u64 = 7;
    pub const NAMED_NODE: u64 = 10;
    pub const ATTACHMENT: u64 = 11;
    pub const GENERIC_DEBUG: u64 = 12;
    pub const SUBPROGRAM: u64 = 21;
    pub const LEXICAL_BLOCK: u64 = 22;
    pub const LEXICAL_BLOCK_FILE: u64 = 23;
    pub const LOCAL_VARIABLE: u64 = 28;
    pub const IMPORTED_ENTITY: u64 = 31;
    pub const MACRO_FILE: u64 = 34;
    pub const STRINGS: u64 = 35;
    pub const GLOBAL_ATTACHMENT: u64 = 36;
    pub const GLOBAL_EXPRESSION: u64 = 37;
    pub const INDEX_OFFSET: u64 = 38;
    pub const INDEX: u64 = 39;
    pub const LABEL: u64 = 40;
    pub const STRING_TYPE: u64 = 41;
    pub const COMMON_BLOCK: u64 = 44;
    pub const FIXED_POINT_TYPE: u64 = 49;
}

pub mod instruction {
    pub const DECLARE_BLOCKS: u64 = 1;
    pub const BINARY: u64 = 2;
    pub const CAST: u64 = 3;
    pub const EXTRACT_ELEMENT: u64 = 6;
    pub const INSERT_ELEMENT: u64 = 7;
    pub const SHUFFLE: u64 = 8;
    pub const RETURN: u64 = 10;
    pub const BRANCH: u64 = 11;
    pub const SWITCH: u64 = 12;
    pub const INVOKE: u64 = 13;
    pub const UNREACHABLE: u64 = 15;
    pub const PHI: u64 = 16;
    pub const ALLOCA: u64 = 19;
    pub const LOAD: u64 = 20;
    pub const VA_ARG: u64 = 23;
    pub const EXTRACT_VALUE: u64 = 26;
    pub const INSERT_VALUE: u64 = 27;
    pub const COMPARE: u64 = 28;
    pub const SELECT: u64 = 29;
    pub const INDIRECT_BRANCH: u64 = 31;
    pub const SAME_LOCATION: u64 = 33;
    pub const CALL: u64 = 34;
    pub const LOCATION: u64 = 35;
    pub const FENCE: u64 = 36;
    pub const RESUME: u64 = 39;
    pub const LOAD_ATOMIC: u64 = 41;
    pub const GEP: u64 = 43;
    pub const STORE: u64 = 44;
    pub const STORE_ATOMIC: u64 = 45;
    pub const COMPARE_EXCHANGE: u64 = 46;
    pub const LANDING_PAD: u64 = 47;
    pub const OPERAND_BUNDLE: u64 = 55;
    pub const UNARY: u64 = 56;
    pub const FREEZE: u64 = 58;
    pub const ATOMIC_UPDATE: u64 = 59;
    pub const BLOCK_ADDRESS_USERS: u64 = 60;
    pub const FIRST_DEBUG_RECORD: u64 = 61;
    pub const LAST_DEBUG_RECORD: u64 = 66;
}

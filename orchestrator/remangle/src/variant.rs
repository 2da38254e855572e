//! The four host ABI variants, and the file names that SYCL drivers search for.

use std::fmt;
use std::str::FromStr;

use super::error::{Message, RemangleError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LongWidth {
    L32,
    L64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CharSign {
    Signed,
    Unsigned,
}

/// The width of `long` and the signedness of `char` in the C++ code that calls the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub long: LongWidth,
    pub char: CharSign,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum FileNames {
    /// remangled-l64-signed_char.libspirv.bc
    #[default]
    Prefixed,
    /// libspirv.l64.signed_char.bc
    Suffixed,
}

impl Variant {
    pub const ALL: [Variant; 4] = [
        Variant { long: LongWidth::L64, char: CharSign::Signed },
        Variant { long: LongWidth::L64, char: CharSign::Unsigned },
        Variant { long: LongWidth::L32, char: CharSign::Signed },
        Variant { long: LongWidth::L32, char: CharSign::Unsigned },
    ];

    /// Returns the file name of this variant of the file `original_name`.
    pub fn format_file_name(self, scheme: FileNames, original_name: &str) -> String {
        let (long, char) = self.to_name_parts();
        let stem = original_name.strip_suffix(".bc").unwrap_or(original_name);
        match scheme {
            FileNames::Prefixed => format!("remangled-{self}.{stem}.bc"),
            FileNames::Suffixed => format!("{stem}.{long}.{char}.bc"),
        }
    }

    fn to_name_parts(self) -> (&'static str, &'static str) {
        let long = match self.long {
            LongWidth::L32 => "l32",
            LongWidth::L64 => "l64",
        };
        let char = match self.char {
            CharSign::Signed => "signed_char",
            CharSign::Unsigned => "unsigned_char",
        };
        (long, char)
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (long, char) = self.to_name_parts();
        write!(formatter, "{long}-{char}")
    }
}

impl FromStr for Variant {
    type Err = RemangleError;

    fn from_str(text: &str) -> Result<Variant, RemangleError> {
        Variant::ALL.into_iter().find(|variant| variant.to_string() == text).ok_or_else(|| {
            // The closest match is not suggested: the names are so similar that it could select the
            // wrong ABI.
            let names = Variant::ALL.map(|variant| variant.to_string()).join("`, `");
            let message = Message::new(format!("unknown variant `{text}`"))
                .with_hint(format!("the variants are `{names}`"));
            RemangleError::invalid_input(message)
        })
    }
}

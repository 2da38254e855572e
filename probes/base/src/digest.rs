//! SHA-256 digests, the hash function of the remote cache protocol.

use std::fmt;
use std::io::{self, Read};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest as _, Sha256};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Digest {
        Digest(Sha256::digest(bytes).into())
    }

    pub fn from_reader(reader: impl Read) -> io::Result<Digest> {
        Digest::copy_and_hash(reader, io::sink())
    }

    /// Copies `reader` to `writer`, and returns the digest of the copied bytes.
    pub fn copy_and_hash(mut reader: impl Read, mut writer: impl io::Write) -> io::Result<Digest> {
        let mut state = Sha256::new();
        let mut buffer = [0; 32 * 1024];
        loop {
            match reader.read(&mut buffer) {
                Ok(0) => return Ok(Digest(state.finalize().into())),
                Ok(length) => {
                    state.update(&buffer[..length]);
                    writer.write_all(&buffer[..length])?;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
}

/// Serialized as a byte string, which deserializes much faster than 32 integers.
impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            self.0.serialize(serializer)
        } else {
            serializer.serialize_bytes(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Digest, D::Error> {
        if deserializer.is_human_readable() {
            return Deserialize::deserialize(deserializer).map(Digest);
        }
        <&[u8]>::deserialize(deserializer)?.try_into().map(Digest).map_err(de::Error::custom)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (halves, _) = self.0.as_chunks();
        halves.iter().try_for_each(|&half| write!(f, "{:032x}", u128::from_be_bytes(half)))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Builds a key from fields. Each field is framed, so `"ab", "c"` differs from `"a", "bc"`.
#[derive(Clone, Default)]
pub struct Hasher(Sha256);

impl Hasher {
    /// `purpose` separates keys of different kinds and of different format versions.
    pub fn new(purpose: &str) -> Hasher {
        let mut hasher = Hasher::default();
        hasher.add_field(purpose);
        hasher
    }

    pub fn add_field(&mut self, bytes: impl AsRef<[u8]>) -> &mut Hasher {
        let bytes = bytes.as_ref();
        self.add_number(bytes.len() as u64).0.update(bytes);
        self
    }

    /// Adds `items` as one framed list of fields.
    pub fn add_fields(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Hasher {
        for item in items {
            self.add_number(1).add_field(item);
        }
        self.add_number(0)
    }

    pub fn add_number(&mut self, mut number: u64) -> &mut Hasher {
        while number >= 0x80 {
            self.0.update([number as u8 | 0x80]);
            number >>= 7;
        }
        self.0.update([number as u8]);
        self
    }

    pub fn add_digest(&mut self, digest: &Digest) -> &mut Hasher {
        self.0.update(digest.0);
        self
    }

    /// Returns the digest of the added fields, and resets the hasher.
    pub fn finish(&mut self) -> Digest {
        Digest(self.0.finalize_reset().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digests_are_sha256() {
        let expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(Digest::from_bytes("abc").to_string(), expected);
        assert_eq!(Digest::from_reader(&b"abc"[..]).unwrap().to_string(), expected);
    }

    #[test]
    fn moving_a_boundary_changes_the_key() {
        let compute_key = |first: &[&str], second: &[&str]| {
            Hasher::new("test").add_fields(first).add_fields(second).finish()
        };
        assert_ne!(compute_key(&["ab", "c"], &[]), compute_key(&["a", "bc"], &[]));
        assert_ne!(compute_key(&["a"], &["b"]), compute_key(&["a", "b"], &[]));
    }
}

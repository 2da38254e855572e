//! Parallel gzip. Chunks have a fixed size, so the output does not depend on the thread count.

use std::io::{self, Write};

use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc, GzBuilder};
use gantry_base::parallel;

const CHUNK_SIZE: usize = 512 << 10;
const CHUNKS_PER_BATCH: usize = 64;
/// A gzip header with no file name, no timestamp, and Unix as the operating system.
const HEADER: [u8; 10] = [0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3];
const LAST_BLOCK: [u8; 2] = [3, 0];

pub struct GzipWriter<W> {
    writer: W,
    pending_bytes: Vec<u8>,
    checksum: Crc,
    /// The number of bytes written, before compression.
    pub uncompressed_size: u64,
}

impl<W: Write> GzipWriter<W> {
    pub fn new(mut writer: W) -> io::Result<GzipWriter<W>> {
        writer.write_all(&HEADER)?;
        Ok(GzipWriter {
            writer,
            pending_bytes: Vec::new(),
            checksum: Crc::new(),
            uncompressed_size: 0,
        })
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.compress_pending()?;
        self.writer.write_all(&LAST_BLOCK)?;
        self.writer.write_all(&self.checksum.sum().to_le_bytes())?;
        self.writer.write_all(&(self.uncompressed_size as u32).to_le_bytes())
    }

    /// A flush ends a chunk on a byte boundary without ending the stream, so chunks can be
    /// concatenated.
    fn compress_pending(&mut self) -> io::Result<()> {
        let compress_chunk = |chunk: &&[u8]| {
            let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
            encoder.write_all(chunk)?;
            encoder.flush().map(|()| std::mem::take(encoder.get_mut()))
        };
        for chunk in parallel::map(
            &self.pending_bytes.chunks(CHUNK_SIZE).collect::<Vec<_>>(),
            1,
            compress_chunk,
        ) {
            self.writer.write_all(&chunk?)?;
        }
        self.checksum.update(&self.pending_bytes);
        self.pending_bytes.clear();
        Ok(())
    }
}

impl<W: Write> Write for GzipWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending_bytes.len() == CHUNK_SIZE * CHUNKS_PER_BATCH {
            self.compress_pending()?;
        }
        let accepted_size =
            bytes.len().min(CHUNK_SIZE * CHUNKS_PER_BATCH - self.pending_bytes.len());
        self.pending_bytes.extend_from_slice(&bytes[..accepted_size]);
        self.uncompressed_size += accepted_size as u64;
        Ok(accepted_size)
    }

    /// Does nothing, so that chunk boundaries depend only on the data.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Compresses at the maximum level, as Debian requires for manual pages and changelogs.
pub fn compress_best(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzBuilder::new().operating_system(3).write(Vec::new(), Compression::best());
    encoder.write_all(bytes)?;
    encoder.finish()
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn output_is_one_stream_independent_of_write_sizes() {
        let mut rng = fastrand::Rng::with_seed(7);
        for size in [0, 1, CHUNK_SIZE, 2 * CHUNK_SIZE + 17] {
            let data: Vec<u8> = (0..size)
                .map(|index| rng.u8(..=if index < CHUNK_SIZE { 255 } else { 3 }))
                .collect();
            let [single_write, small_writes] = [usize::MAX, 4099].map(|write_size| {
                let mut writer = Vec::new();
                let mut gzip = GzipWriter::new(&mut writer).unwrap();
                data.chunks(write_size).for_each(|slice| gzip.write_all(slice).unwrap());
                gzip.finish().unwrap();
                writer
            });
            let mut decompressed_bytes = Vec::new();
            flate2::read::GzDecoder::new(&single_write[..])
                .read_to_end(&mut decompressed_bytes)
                .unwrap();
            assert!(decompressed_bytes == data && single_write == small_writes, "{size}");
        }
    }
}

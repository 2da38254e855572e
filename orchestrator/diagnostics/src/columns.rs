//! Formats human-readable tables.

/// A longer cell is ignored when the width of its column is computed.
const MAX_COLUMN_WIDTH: usize = 44;

/// Formats `rows` as indented, aligned columns.
pub fn format_columns(rows: &[Vec<String>]) -> String {
    let measure_column = |column: usize| {
        let lengths = rows.iter().filter_map(|row| Some(row.get(column)?.chars().count()));
        lengths.filter(|&length| length <= MAX_COLUMN_WIDTH).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(measure_column).collect();
    let format_row = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("  {cell:width$}"));
        format!("{}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(format_row).collect()
}

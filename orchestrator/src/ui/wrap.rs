//! Wraps the rows of a table to the terminal width.

/// If less width remains for the last column, continuation lines get a fixed indent.
const MIN_LAST_COLUMN_WIDTH: usize = 28;

/// Wraps each row of `table` that exceeds `width`, aligning continuation lines with its last
/// column.
pub fn wrap_table(table: &str, width: usize) -> String {
    let mut wrapped_text = String::new();
    for row in table.lines() {
        let (leading_cells, last_cell) = row.split_at(row.rfind("  ").map_or(0, |index| index + 2));
        let mut column = leading_cells.chars().count();
        let indent = if column + MIN_LAST_COLUMN_WIDTH <= width { column } else { 8 };
        wrapped_text += leading_cells;
        for (index, token) in last_cell.split(' ').enumerate() {
            let length = token.chars().count();
            let is_first = index == 0;
            let needs_initial_break = is_first && indent < column && row.chars().count() > width;
            if needs_initial_break || (!is_first && column + 1 + length > width) {
                wrapped_text.truncate(wrapped_text.trim_end_matches(' ').len());
                wrapped_text += &format!("\n{:indent$}", "");
                column = indent;
            } else if !is_first {
                wrapped_text.push(' ');
                column += 1;
            }
            wrapped_text += token;
            column += length;
        }
        wrapped_text.push('\n');
    }
    wrapped_text
}

#[test]
fn wraps_long_row_within_last_column() {
    let table = "Heading:\n  a  short\n  b  one two three four five six seven eight nine\n";
    let expected =
        "Heading:\n  a  short\n  b  one two three four five six seven\n     eight nine\n";
    assert_eq!(wrap_table(table, 40), expected);
    let wide_row = "  a-name-that-is-far-too-long  and its meaning\n";
    assert_eq!(
        wrap_table(wide_row, 40),
        "  a-name-that-is-far-too-long\n        and its meaning\n"
    );
}

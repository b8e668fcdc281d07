//! Text that is safe to show on a terminal.

/// Control characters, line breaks, and marks that reorder text.
pub fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Text from a file, with anything that would steer the terminal spelled out instead.
pub fn printable(text: &str) -> String {
    let spell = |c: char| {
        if steers_terminal(c) {
            c.escape_default().to_string()
        } else {
            c.into()
        }
    };
    text.chars().map(spell).collect()
}

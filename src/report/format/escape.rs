//! Users' text, made to stay text wherever it is written.

/// Users' text for a terminal, with its control characters spelt out.
pub fn terminal_text(text: &str) -> String {
    let spell = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(spell).collect()
}

/// Users' text for a CSV cell. An apostrophe keeps a spreadsheet from running it as a formula.
pub fn spreadsheet_text(text: &str) -> String {
    let is_formula =
        text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text.into() }
}

/// Users' text for HTML or SVG, in an element or a quoted attribute.
pub fn markup_text(text: &str) -> String {
    quick_xml::escape::escape(terminal_text(text)).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Users' text for Markdown, where it makes no emphasis, link, formula or table cell.
pub fn markdown_text(text: &str) -> String {
    let escape =
        |c| if r"\`*_[]<>|~&$#!:@".contains(c) { format!(r"\{c}") } else { String::from(c) };
    terminal_text(text).chars().map(escape).collect()
}

/// Users' text for LaTeX, with our own symbols in forms that need no package.
pub fn latex_text(text: &str) -> String {
    let escape = |c| match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!(r"\{c}"),
        // The `\\` that ends a row would take these as its arguments.
        '[' | '*' => format!("{{{c}}}"),
        '<' | '>' | '|' => format!("${c}$"),
        '\\' => r"\textbackslash{}".into(),
        '^' => r"\textasciicircum{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '±' => r"$\pm$".into(),
        '≤' => r"$\le$".into(),
        '≥' => r"$\ge$".into(),
        'µ' => r"$\mu$".into(),
        '–' => "--".into(),
        _ => c.into(),
    };
    terminal_text(text).chars().map(escape).collect()
}

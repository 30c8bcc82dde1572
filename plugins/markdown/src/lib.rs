mod generated;

use generated::{Capabilities, RenderInput};
use mortise::Result;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd, html};

const EXTENSIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_FOOTNOTES)
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS);

const SAFE_SCHEMES: [&str; 3] = ["http", "https", "mailto"];

fn render(RenderInput { text }: RenderInput) -> Result<String> {
    let mut page = String::with_capacity(text.len() * 3 / 2);
    html::push_html(&mut page, Parser::new_ext(text.trim_start_matches('\u{feff}'), EXTENSIONS).map(disarm));
    Ok(page)
}

/// Leaves nothing that a browser would run.
fn disarm(mut event: Event) -> Event {
    if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = &mut event {
        if !is_safe(dest_url) {
            *dest_url = "".into();
        }
    }
    match event {
        Event::Html(markup) | Event::InlineHtml(markup) => Event::Text(markup),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        other => other,
    }
}

/// Whatever comes before a colon counts as a scheme, since browsers overlook spaces and control characters in one.
fn is_safe(address: &str) -> bool {
    let head = address.split(['/', '?', '#']).next().unwrap_or_default();
    head.split_once(':').is_none_or(|(scheme, _)| SAFE_SCHEMES.iter().any(|safe| scheme.eq_ignore_ascii_case(safe)))
}

mortise::plugin! {
    capabilities: Capabilities { render },
}

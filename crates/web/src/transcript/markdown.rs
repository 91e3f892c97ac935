//! An agent's Markdown. HTML in it stays text, an image becomes a link, and a link leads only to the web.

use maud::{Markup, PreEscaped, html};
use pawtrail_engine::text::DEEPEST_MARKDOWN;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::Highlighter;

pub fn draw(source: &str, highlighter: &mut Highlighter) -> Markup {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut depth = 0;
    let mut parser = Parser::new_ext(source, options).filter(|event| {
        let step = isize::from(matches!(event, Event::Start(_))) - isize::from(matches!(event, Event::End(_)));
        depth += step;
        step == 0 || depth.max(depth - step) <= DEEPEST_MARKDOWN
    });
    let ours = |markup: Markup| Event::Html(markup.into_string().into());
    let harmless = std::iter::from_fn(|| {
        Some(match parser.next()? {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let language = info.split([' ', ',', ':']).next().unwrap_or_default();
                ours(html! { pre { code { (highlighter.block(language, &block_text(&mut parser))) } } })
            }
            Event::Start(Tag::HtmlBlock) => ours(html! { pre { (block_text(&mut parser)) } }),
            Event::Html(markup) | Event::InlineHtml(markup) => Event::Text(markup),
            Event::Start(Tag::Link { dest_url, .. }) => ours(link_start(&dest_url, "")),
            Event::Start(Tag::Image { dest_url, .. }) => ours(link_start(&dest_url, "image: ")),
            Event::End(TagEnd::Link | TagEnd::Image) => Event::Html("</a>".into()),
            // Alignment would be written as `style`, which the content policy refuses.
            Event::Start(Tag::Table(_)) => Event::Start(Tag::Table(Vec::new())),
            Event::SoftBreak => Event::HardBreak,
            event => event,
        })
    });
    let mut page = String::new();
    pulldown_cmark::html::push_html(&mut page, harmless);
    PreEscaped(page)
}

/// Takes the block's end too.
fn block_text<'a>(parser: impl Iterator<Item = Event<'a>>) -> String {
    let piece = |event| match event {
        Event::Text(piece) | Event::Html(piece) => Some(piece.into_string()),
        _ => None,
    };
    parser.map_while(piece).collect()
}

fn link_start(address: &str, prefix: &str) -> Markup {
    let on_the_web = ["http://", "https://"].iter().any(|scheme| address.starts_with(scheme)).then_some(address);
    let link = html! { a href=[on_the_web] title=(address) target="_blank" rel="noreferrer noopener" { (prefix) } };
    PreEscaped(link.into_string().trim_end_matches("</a>").into())
}

//! The parts of a page that can be checked.

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    pub links: Vec<String>,
    /// What a link may have after `#`, by GitHub's rule.
    pub anchors: Vec<String>,
    pub blocks: Vec<Block>,
}

/// A fenced block of code.
pub struct Block {
    pub language: String,
    /// The line of its opening fence, from 1.
    pub line: usize,
    pub text: String,
}

impl Page {
    pub fn parse(source: &str) -> Self {
        let mut page = Self::default();
        let (mut text, mut language) = (String::new(), String::new());
        for (event, span) in Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.into_string());
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = match kind {
                        CodeBlockKind::Fenced(language) => language.into_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::Text(part) | Event::Code(part) => text += &part,
                Event::End(TagEnd::Heading(_)) => page.add_anchor(&text),
                Event::End(TagEnd::CodeBlock) => {
                    let line = source[..span.start].matches('\n').count() + 1;
                    page.blocks.push(Block {
                        language: language.clone(),
                        line,
                        text: text.clone(),
                    });
                }
                _ => {}
            }
        }
        page
    }

    fn add_anchor(&mut self, heading: &str) {
        let mut stem = heading.to_lowercase().replace(' ', "-");
        stem.retain(|it| it.is_alphanumeric() || "-_".contains(it));
        let numbered = (1..).map(|number| format!("{stem}-{number}"));
        let free = [stem.clone()].into_iter().chain(numbered).find(|it| !self.anchors.contains(it));
        self.anchors.extend(free);
    }
}

#[test]
fn finds_links_anchors_and_blocks() {
    let page = Page::parse("# A `b`, c\n[x](y.md#z) `[no](no)`\n\n```sh\nls\n```\n## A b c\n");
    assert_eq!(page.links, ["y.md#z"]);
    assert_eq!(page.anchors, ["a-b-c", "a-b-c-1"]);
    let Block { language, line, text } = &page.blocks[0];
    assert_eq!((language.as_str(), *line, text.as_str()), ("sh", 4, "ls\n"));
}

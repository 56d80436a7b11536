//! What the clipboard holds.

pub(crate) const TEXT: &str = "public.utf8-plain-text";

/// Each a type and its data.
pub(crate) type Flavors = Vec<(String, Vec<u8>)>;

#[derive(Default)]
pub(crate) struct Pasteboard {
    pub(crate) generation: u64,
    /// Each with the id that its owner chose.
    pub(crate) items: Vec<(usize, Flavors)>,
    /// This process cleared it last, and so may add to it.
    pub(crate) is_ours: bool,
}

impl Pasteboard {
    /// As another app does.
    pub(crate) fn fill(&mut self, items: Vec<Vec<(String, String)>>) {
        let bytes =
            |item: Vec<(_, String)>| item.into_iter().map(|(kind, text)| (kind, text.into())).collect();
        let items = (100..).zip(items.into_iter().map(bytes)).collect();
        *self = Self { generation: self.generation + 1, items, is_ours: false };
    }

    pub(crate) fn flavors(&mut self, item: usize) -> Option<&mut Flavors> {
        self.items.iter_mut().find(|(id, _)| *id == item).map(|(_, flavors)| flavors)
    }

    pub(crate) fn as_text(&self) -> Vec<Vec<(String, String)>> {
        let lossy = |(kind, bytes): &(String, Vec<u8>)| (kind.clone(), String::from_utf8_lossy(bytes).into());
        self.items.iter().map(|(_, flavors)| flavors.iter().map(lossy).collect()).collect()
    }

    /// What pasting into a field inserts.
    pub(crate) fn text(&self) -> String {
        self.as_text().into_iter().flatten().filter(|(kind, _)| kind == TEXT).map(|(_, text)| text).collect()
    }
}

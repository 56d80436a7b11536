//! Apps' trees, over AT-SPI: <https://gnome.pages.gitlab.gnome.org/at-spi2-core/devel-docs/>.

mod act;
mod app;
mod children;
mod facts;
mod geometry;
mod index;
mod memory;
mod object;
mod protocol;
mod quirks;
mod read;
mod reader;
mod registry;
mod roles;
mod scale;
mod sheet;
mod text;
mod top_levels;
mod tree;

pub(crate) use app::App;
pub(crate) use registry::Registry;

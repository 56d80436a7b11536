//! MCP's requests, in both eras.

use std::convert::Infallible;
use std::future::pending;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use base64::Engine as _;
use desktop::Cancel;
use rmcp::ServerHandler;
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, CustomRequest,
    CustomResult, ErrorCode, ErrorData, Implementation, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, RoleServer};
use tokio_util::sync::CancellationToken;

use super::desk::{Desk, Seat};
use crate::{PROGRAM, control, tools};

/// How soon a call that is running learns that consent has been revoked.
const CONSENT_POLL: Duration = Duration::from_millis(100);
/// Well within the minute after which many clients give up on a silent call.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(5);
/// Only an upgrade changes the tools.
const CATALOG_FRESH_MS: u64 = 300_000;

static CATALOG: LazyLock<Vec<Tool>> = LazyLock::new(tools::catalog);

type Context = RequestContext<RoleServer>;

pub(super) struct Handler {
    pub(super) desk: Arc<Desk>,
    pub(super) seat: Arc<Seat>,
    /// The client's input has ended.
    pub(super) left: CancellationToken,
}

impl Handler {
    /// Runs blocking work, cancelling it once nobody stands behind it. The answer still waits for the work,
    /// so that nothing lands after its call has ended.
    async fn run<T: Send + 'static>(
        &self,
        context: &Context,
        read_only: bool,
        work: impl FnOnce(&Desk, &Seat, Cancel) -> T + Send + 'static,
    ) -> Result<T, ErrorData> {
        let (desk, seat, cancel) = (Arc::clone(&self.desk), Arc::clone(&self.seat), Cancel::default());
        let cancel_for_work = cancel.clone();
        let mut task = tokio::task::spawn_blocking(move || work(&desk, &seat, cancel_for_work));
        let finished = tokio::select! {
            finished = &mut task => finished,
            never = report_progress(context, &cancel) => match never {},
            () = self.abandoned(context, read_only) => {
                cancel.cancel();
                task.await
            }
        };
        finished.map_err(|panic| ErrorData::internal_error(format!("{panic}; the effect is unknown"), None))
    }

    async fn abandoned(&self, context: &Context, read_only: bool) {
        let revoked = async {
            loop {
                tokio::time::sleep(CONSENT_POLL).await;
                if self.desk.permissions.consent().is_err() {
                    break;
                }
            }
        };
        tokio::select! {
            () = context.ct.cancelled() => {}
            () = self.desk.stop.requested() => {}
            // A script that closes its input may still be reading. A client that died must not go on typing.
            () = self.left.cancelled(), if !read_only => {}
            () = revoked => {}
        }
    }
}

/// Speaks only while the work really moves, so that a call that has hung still times out.
async fn report_progress(context: &Context, work: &Cancel) -> Infallible {
    let Some(token) = context.meta.get_progress_token() else { return pending().await };
    let mut reported = 0;
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        let checks = work.checks();
        if std::mem::replace(&mut reported, checks) != checks {
            // A client that has gone is noticed by its reader.
            let _ = context
                .peer
                .notify_progress(ProgressNotificationParam::new(token.clone(), checks.into()))
                .await;
        }
    }
}

impl ServerHandler for Handler {
    #[expect(deprecated, reason = "notices have no other channel")]
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_logging().enable_tools().build())
            .with_server_info(Implementation::new(PROGRAM, service::VERSION))
            .with_instructions(tools::INSTRUCTIONS)
    }

    #[expect(deprecated, reason = "it comes with the logging capability")]
    async fn set_level(&self, set: rmcp::model::SetLevelRequestParams, _: Context) -> Result<(), ErrorData> {
        use rmcp::model::LoggingLevel::{Alert, Critical, Emergency, Error};
        self.seat.interest.lock().set_muted(matches!(set.level, Error | Critical | Alert | Emergency));
        Ok(())
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListToolsResult, ErrorData> {
        if page.and_then(|page| page.cursor).is_some_and(|cursor| !cursor.is_empty()) {
            return Err(ErrorData::invalid_params("the tools fit one page, so there is no `cursor`", None));
        }
        // The stateless era requires both hints, and rmcp supplies neither.
        let list = ListToolsResult::with_all_items(CATALOG.clone());
        Ok(list.with_ttl_ms(CATALOG_FRESH_MS).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool =
            CATALOG.iter().find(|tool| tool.name == call.name).ok_or_else(|| unknown_tool(&call.name))?;
        let read_only = tool.annotations.as_ref().and_then(|hints| hints.read_only_hint) == Some(true);
        let work = move |desk: &Desk, seat: &Seat, cancel| {
            to_result(desk.call(seat, cancel, &tool.name, call.arguments.unwrap_or_default()))
        };
        Ok(self.run(&context, read_only, work).await?.into())
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: Context,
    ) -> Result<CustomResult, ErrorData> {
        // rmcp takes a request whose params it cannot read for one of an unknown method.
        if ["tools/call", "tools/list", "logging/setLevel"].contains(&request.method.as_str()) {
            return Err(ErrorData::invalid_params(
                format!("the params of {} do not fit MCP's schema", request.method),
                None,
            ));
        }
        if request.method != control::METHOD {
            return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, request.method, None));
        }
        let control = serde_json::from_value(request.params.unwrap_or_default())
            .map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        let answer =
            self.run(&context, false, move |desk, seat, cancel| desk.control(seat, &cancel, control));
        answer.await?.map(CustomResult).map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }
}

fn unknown_tool(name: &str) -> ErrorData {
    let known: Vec<_> = CATALOG.iter().map(|tool| &*tool.name).collect();
    let name = home::text::truncate(name, 128);
    ErrorData::invalid_params(format!("there is no tool {name:?}; the tools are {}", known.join(", ")), None)
}

fn to_result(reply: tools::Reply) -> CallToolResult {
    let image =
        reply.png.map(|png| ContentBlock::image(base64::prelude::BASE64_STANDARD.encode(png), "image/png"));
    let content = [ContentBlock::text(reply.text)].into_iter().chain(image).collect();
    if reply.is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
}

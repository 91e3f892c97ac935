use anyhow::{Result, anyhow};

use super::Context;

pub fn run(context: &Context) -> Result<()> {
    pawtrail_mcp::serve(context.engine.clone()).map_err(|error| anyhow!("the MCP connection failed: {error}"))
}

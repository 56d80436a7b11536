//! The bridge and all that stands in front of it, through real processes.
#![cfg(test)]

mod approval;
mod claude;
mod command_line;
mod commands;
mod control;
mod daemon;
mod desktop_service;
mod fazm;
mod framing;
mod gateway;
mod orphans;
mod real_agents;
mod run;
mod scene;
mod supervision;
mod terminal;

//! The structs that carry their size, and what that was in each release.

use std::mem::offset_of;

use crate::budget::TbBudget;
use crate::check::TbTrial;
use crate::config::TbConfig;
use crate::event::TbEvent;
use crate::game::TbGame;
use crate::lab::TbLab;
use crate::lan::TbFound;
use crate::listing::TbPublicRoom;
use crate::party::{TbMember, TbOutcome, TbPartyEvent, TbPartySettings, TbPartyStatus};
use crate::raw::Growing;
use crate::replay::TbReplayStatus;
use crate::room::{TbPaths, TbRequest, TbRoomStatus};
use crate::status::{TbPeer, TbStats, TbStatus};
use crate::training::TbTrainingStatus;
use crate::transport::TbTransport;
use crate::update::TbAdvice;

impl Growing for TbConfig {
    const EARLIER: &[usize] = &[offset_of!(TbConfig, reserved), offset_of!(TbConfig, exact_tick_rate)];
}

impl Growing for TbGame {
    const EARLIER: &[usize] = &[offset_of!(TbGame, repeat)];
}

impl Growing for TbReplayStatus {
    const EARLIER: &[usize] = &[offset_of!(TbReplayStatus, exact_tick_rate)];
}

impl Growing for TbAdvice {}
impl Growing for TbBudget {}
impl Growing for TbEvent {}
impl Growing for TbFound {}
impl Growing for TbLab {}
impl Growing for TbMember {}
impl Growing for TbOutcome {}
impl Growing for TbPartyEvent {}
impl Growing for TbPartySettings {}
impl Growing for TbPartyStatus {}
impl Growing for TbPaths {}
impl Growing for TbPeer {}
impl Growing for TbPublicRoom {}
impl Growing for TbRequest {}
impl Growing for TbRoomStatus {}
impl Growing for TbStats {}
impl Growing for TbStatus {}
impl Growing for TbTrainingStatus {}
impl Growing for TbTransport {}
impl Growing for TbTrial {}

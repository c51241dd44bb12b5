"""The fitted numbers that the engine runs on. The defaults are where training starts."""

from msgspec import Struct


class MomentumModel(Struct, frozen=True):
    """The HMM, tied so that the players mirror each other, and the EMA on top of it.

    Being on top adds `shift` to a player's chance of each point. From one point to the next, a
    player on top falls back to even with chance `fade` or is overtaken with chance `flip`; from
    even, each player gets on top with chance `rise`.
    """

    shift: float = 0.08
    fade: float = 0.05
    flip: float = 0.02
    rise: float = 0.05
    beta: float = 0.7
    threshold: float = 0.1


class StrengthModel(Struct, frozen=True):
    """How far a match's serve level and edge may lie from the prior, and what a point tells.

    Player 1 wins `level + edge` of their serves and player 2 `level - edge`. Spreads are standard
    deviations. `point_noise` is the variance of one point as evidence.
    """

    atp_level: float = 0.64
    wta_level: float = 0.565
    rated_level_spread: float = 0.025
    tour_level_spread: float = 0.035
    known_edge_spread: float = 0.03
    unknown_edge_spread: float = 0.04
    point_noise: float = 0.23


class SwingModel(Struct, frozen=True):
    """An episode, with its one warning, runs from `p_swing` reaching `warn_at` to it falling
    under `calm_at`."""

    warn_at: float = 0.5
    calm_at: float = 0.25


class Parameters(Struct, frozen=True):
    version: str = "untrained"
    momentum: MomentumModel = MomentumModel()
    strength: StrengthModel = StrengthModel()
    swing: SwingModel = SwingModel()

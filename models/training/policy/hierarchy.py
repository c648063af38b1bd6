"""The five networks as one policy."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.policy.layout import ALLOWED, FEATURES
from models.training.policy import agents
from models.training.policy.layers import FORBIDDEN
from models.training.policy.meta_controller import MetaController


class Policy(nn.Module):
    """A network that gives each option on each host a chance."""

    def logs(self, rows: Tensor) -> Tensor:
        """The chances' logarithms: by network, then option, then host."""
        raise NotImplementedError

    def forward(self, rows: Tensor) -> Tensor:
        return self.logs(rows).exp().transpose(1, 2)


class Hierarchy(Policy):
    """The meta-controller chooses an agent or waiting, and that agent a host."""

    def __init__(self) -> None:
        super().__init__()
        self.meta = MetaController()
        self.reconnaissance = agents.Reconnaissance()
        self.analysis = agents.Analysis()
        self.response = agents.Response()
        self.recovery = agents.Recovery()

    def logs(self, rows: Tensor) -> Tensor:
        hosts, options = self.logits(rows)
        return hosts.log_softmax(dim=2) + options.log_softmax(dim=1)

    def forward(self, rows: Tensor) -> Tensor:
        hosts, options = self.logits(rows)  # not by `logs`, since WebGPU has no LogSoftmax
        return (hosts.softmax(dim=2) * options.softmax(dim=1)).transpose(1, 2)

    def logits(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Of each host given an option, and of each option."""
        features, links = rows[:, :, : len(FEATURES)].contiguous(), rows[:, :, len(FEATURES) :]
        leaning, brief = self.meta(features)
        scores = [
            self.reconnaissance(features, brief),
            self.analysis(features, brief, links),
            self.response(features, brief),
            self.recovery(features, brief),
        ]
        allowed = features[:, :, ALLOWED].transpose(1, 2) > 0
        hosts = torch.where(allowed, torch.cat(scores, dim=2).transpose(1, 2), FORBIDDEN)
        hosts = functional.pad(hosts, (0, 0, 0, 1))  # waiting is always allowed, and nowhere
        bids = hosts.logsumexp(dim=2)
        options = leaning + functional.pad(self.meta.trust, (0, 1)) * bids
        return hosts, torch.where(bids > FORBIDDEN / 2, options, FORBIDDEN)[:, :, None]

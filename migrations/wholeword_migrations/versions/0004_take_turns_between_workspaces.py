"""Give jobs a turn, so that workspaces share a lane. Jobs that are already queued keep their order."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("turn", sa.BigInteger(), server_default="0", nullable=False))

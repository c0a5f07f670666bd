"""The new post that announces a giveaway's winners. An edit alone would notify nobody."""

"""The monthly report for funders: totals over all cases, which name nobody and outlive erasure."""

#!/bin/sh
exec memidx "$@"

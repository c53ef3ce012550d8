apiVersion: v2
name: newsletter
description: Sends the shop's newsletter
version: 1.0.0
appVersion: "1.0"

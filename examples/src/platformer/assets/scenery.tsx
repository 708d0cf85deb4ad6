<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="scenery" tilewidth="64" tileheight="80" tilecount="4" columns="4">
 <image source="scenery.png" width="256" height="80"/>
</tileset>
